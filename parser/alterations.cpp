// ALTER, DROP and COMMENT.

#include "parser/syntax_error.h"
#include "parser/tree.h"
#include "parser/unsupported.h"

namespace weir::parsing {
namespace {

ast::Alter::AddColumn build_added_column(Grammar::AlterActionContext* context) {
  ast::ColumnDefinition column{build_name(context->name), build_declared_type(context->typeName())};
  for (auto* constraint : context->columnConstraint()) {
    if (constraint->PRIMARY()) {
      throw unsupported("adding a primary key", offset_of(constraint),
                        "Create a table with that key, and INSERT INTO it from this one.");
    }
    add_constraint(column, constraint);
  }
  return {std::move(column), context->EXISTS() != nullptr};
}

ast::Alter::Action build_action(Grammar::AlterActionContext* context) {
  using ast::Alter;
  const ast::Name column = build_name(context->name);
  const ast::Name target = build_name(context->target);
  if (context->ADD()) return build_added_column(context);
  if (context->DROP())
    return Alter::DropColumn{column, context->EXISTS() != nullptr, context->CASCADE() != nullptr};
  if (context->ALTER()) return Alter::SetColumnType{column, build_declared_type(context->typeName())};
  if (context->RENAME() && context->name) return Alter::RenameColumn{column, target};
  if (context->RENAME()) return Alter::Rename{target};
  if (context->SCHEMA()) return Alter::SetSchema{target};
  if (context->watermark()) return build_watermark(context->watermark());
  return Alter::SetOptions{build_options(context->optionList())};
}

template <class Context>
ast::Drop build_drop_of(ast::ObjectKind kind, Context* context) {
  ast::Drop drop{
      .kind = kind, .if_exists = context->EXISTS() != nullptr, .cascade = context->CASCADE() != nullptr};
  for (auto* name : context->objectName()) drop.names.push_back(build_name_of(kind, name));
  return drop;
}

}  // namespace

ast::Drop build_drop(Grammar::DropContext* context) {
  return build_drop_of(build_object_kind(context->anyKind()), context);
}

ast::Drop build_drop_function(Grammar::DropFunctionContext* context) {
  return build_drop_of(ast::ObjectKind::Function, context);
}

ast::Comment build_comment(Grammar::CommentContext* context) {
  ast::Comment comment{.text = context->STRING() ? build_string(context->STRING()->getSymbol()) : ""};
  if (!context->column()) {
    comment.kind = build_object_kind(context->anyKind());
    comment.name = build_name_of(comment.kind, context->objectName());
    return comment;
  }
  const SourceOffset offset = offset_of(context->column());
  const std::vector<ast::Name> names = build_dotted_names(context->column()->identifier(), 3);
  if (names.size() < 2) throw misshapen("column name must be qualified", offset, "Write table.column.");
  comment.name = {names.size() > 2 ? names[0].text : "", names[names.size() - 2].text, offset};
  comment.column = names.back();
  return comment;
}

ast::Alter build_alter(Grammar::AlterContext* context) {
  const ast::ObjectKind kind = build_object_kind(context->anyKind());
  ast::Alter alter{kind, build_name_of(kind, context->objectName()), context->EXISTS() != nullptr,
                   build_each(context->alterAction(), build_action)};
  if (alter.actions.empty()) alter.actions.emplace_back(ast::Alter::Pause{context->RESUME() != nullptr});
  return alter;
}

ast::Alter build_pause(Grammar::PauseContext* context) {
  ast::Alter alter{.name = build_object_name(context->objectName())};
  if (context->objectKind()) alter.kind = build_object_kind(context->objectKind());
  alter.actions.emplace_back(ast::Alter::Pause{context->RESUME() != nullptr});
  return alter;
}

}  // namespace weir::parsing
