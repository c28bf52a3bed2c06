// Tells statements apart, and builds those that write or read rows.

#include "parser/nodes.h"
#include "parser/tree.h"
#include "parser/unsupported.h"

namespace weir::parsing {
namespace {

ast::Assignment build_assignment(Grammar::AssignmentContext* context) {
  return {build_name(context->identifier()), build_cell(context->cell())};
}

std::vector<ast::Assignment> build_assignments(Grammar::AssignmentsContext* context) {
  return context ? build_each(context->assignment(), build_assignment) : std::vector<ast::Assignment>();
}

std::vector<ast::SelectItem> build_returning(Grammar::ReturningContext* context) {
  return context ? build_select_list(context->selectList()) : std::vector<ast::SelectItem>();
}

std::optional<ast::OnConflict> build_on_conflict(Grammar::OnConflictContext* context) {
  if (!context) return std::nullopt;
  return ast::OnConflict{build_names(context->nameList()), build_assignments(context->assignments()),
                         build_where(context->where()), offset_of(context)};
}

ast::QueryPtr default_row(SourceOffset offset) {
  ast::Values values;
  values.rows.emplace_back();
  return make_query({.body = std::move(values), .offset = offset});
}

ast::Insert build_insert(Grammar::InsertContext* context) {
  return {.target = build_object_name(context->objectName()),
          .alias = build_name(context->label()),
          .columns = build_names(context->nameList()),
          .source =
              context->DEFAULT() ? default_row(offset_of(context->DEFAULT())) : build_query(context->query()),
          .on_conflict = build_on_conflict(context->onConflict()),
          .returning = build_returning(context->returning())};
}

ast::Update build_update(Grammar::UpdateContext* context) {
  return {build_object_name(context->objectName()), build_name(context->alias()),
          build_assignments(context->assignments()), build_where(context->where()),
          build_returning(context->returning())};
}

ast::Delete build_delete(Grammar::DeleteFromContext* context) {
  return {build_object_name(context->objectName()), build_name(context->alias()),
          build_where(context->where()), build_returning(context->returning())};
}

template <class Context>
std::variant<ast::ObjectName, ast::QueryPtr> build_name_or_query(Context* context) {
  if (context->query()) return build_query(context->query());
  return build_object_name(context->objectName());
}

ast::Subscribe build_subscribe(Grammar::SubscribeContext* context) {
  return {build_name_or_query(context), context->START() != nullptr, build_expression(context->expression()),
          context->UNTIL() != nullptr};
}

template <class Context>
std::variant<ast::QueryPtr, ast::Subscribe> build_query_or_subscribe(Context* context) {
  if (context->query()) return build_query(context->query());
  return build_subscribe(context->subscribe());
}

ast::Statement build_copy(Grammar::CopyContext* context) {
  const std::vector<Option> options = context->optionList()
                                          ? build_options(context->optionList())
                                          : build_each(context->oldCopyOption(), build_old_copy_option);
  auto* path = context->STRING();
  if (context->TO() && path) {
    throw unsupported("COPY TO a file", offset_of(path),
                      "Use COPY ... TO STDOUT, or \\copy in the shell or psql.");
  }
  if (!context->objectName()) return {ast::CopyTo{build_query_or_subscribe(context), options}};
  const ast::ObjectName name = build_object_name(context->objectName());
  const std::vector<ast::Name> columns = build_names(context->nameList());
  if (context->TO()) return {ast::CopyTo{select_from(name, columns), options}};
  ast::CopyFrom copy{.target = name, .columns = columns, .options = options};
  if (path) copy.path = {build_string(path->getSymbol()), offset_of(path)};
  return {std::move(copy)};
}

ast::Checkpoint build_checkpoint(Grammar::CheckpointContext* context) {
  auto* folder = context->STRING();
  if (!folder) return {};
  return {ast::Name{build_string(folder->getSymbol()), offset_of(folder)}};
}

ast::Declare build_declare(Grammar::DeclareContext* context) {
  return {build_name(context->identifier()), context->WITH() != nullptr, build_query_or_subscribe(context)};
}

ast::Statement build_statement(Grammar::StatementContext* context) {
  if (auto* query = context->query()) return {build_query(query)};
  if (auto* insert = context->insert()) return {build_insert(insert)};
  if (auto* update = context->update()) return {build_update(update)};
  if (auto* removal = context->deleteFrom()) return {build_delete(removal)};
  if (auto* create = context->create()) return {build_create(create), text_of(create)};
  if (auto* create = context->createIndex()) return {build_create_index(create), text_of(create)};
  if (auto* create = context->createSchema()) return {build_create_schema(create), text_of(create)};
  if (auto* comment = context->comment()) return {build_comment(comment)};
  if (auto* drop = context->drop()) return {build_drop(drop)};
  if (auto* create = context->createFunction()) return {build_create_function(create), text_of(create)};
  if (auto* drop = context->dropFunction()) return {build_drop_function(drop)};
  if (auto* truncate = context->truncate())
    return {ast::Truncate{build_each(truncate->objectName(), build_object_name)}};
  if (auto* advance = context->advance()) {
    return {ast::Advance{build_object_name(advance->objectName()), build_expression(advance->expression())}};
  }
  if (auto* subscribe = context->subscribe()) return {build_subscribe(subscribe)};
  if (auto* copy = context->copy()) return build_copy(copy);
  if (auto* explain = context->explain())
    return {ast::Explain{build_name_or_query(explain), explain->ANALYZE() != nullptr,
                         build_options(explain->optionList())}};
  if (auto* describe = context->describe()) return {ast::Describe{build_object_name(describe->objectName())}};
  if (auto* show = context->show()) return build_show(show);
  if (auto* set = context->set()) return {build_set(set)};
  if (auto* reset = context->resetSetting()) return {build_reset(reset)};
  if (auto* alter = context->alterSystem())
    return {ast::AlterSystem{alter->set() ? build_set(alter->set()) : build_reset(alter->resetSetting())}};
  if (auto* alter = context->alter()) return {build_alter(alter)};
  if (auto* pause = context->pause()) return {build_pause(pause)};
  if (auto* checkpoint = context->checkpoint()) return {build_checkpoint(checkpoint)};
  if (auto* role = context->defineRole()) return {build_define_role(role)};
  if (auto* drop = context->dropRole())
    return {ast::DropRole{build_name(drop->identifier()), drop->EXISTS() != nullptr}};
  if (auto* grant = context->grant()) return {build_grant(grant)};
  if (auto* transaction = context->transaction()) return {build_transaction(transaction)};
  if (auto* declare = context->declare()) return {build_declare(declare)};
  if (auto* fetch = context->fetch()) return {build_fetch(fetch)};
  if (auto* define = context->defineStream()) return {build_defined_stream(define), text_of(define)};
  if (auto* query = context->siddhiQuery()) return {build_siddhi_query(query, {}), text_of(query)};
  return {build_release(context->letGo())};
}

}  // namespace

std::vector<ast::Statement> build_statements(Grammar::StatementContext* context, std::string_view sql) {
  std::vector<ast::Statement> statements;
  auto* partition = context->siddhiPartition();
  if (!partition) {
    statements.push_back(build_statement(context));
    return statements;
  }
  const std::string_view head =
      sql.substr(offset_of(partition), offset_of(partition->BEGIN()) - offset_of(partition));
  for (auto* query : partition->siddhiQuery()) {
    statements.push_back({build_siddhi_query(query, partition->partitionKey()),
                          fmt::format("{}begin {}; end", head, text_of(query))});
  }
  return statements;
}

}  // namespace weir::parsing
