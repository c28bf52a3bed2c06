#include <algorithm>

#include "common/strings.h"
#include "planner/binder/expression_binder.h"
#include "planner/definitions/base_objects.h"
#include "planner/definitions/lookup.h"
#include "planner/definitions/planning.h"
#include "planner/definitions/replacement.h"
#include "planner/definitions/script.h"
#include "planner/pg_catalog/relations.h"
#include "planner/result.h"

// CREATE of every kind of object but a role.
namespace weir {
namespace definitions {
namespace {

// Gives a new object, or one that is to replace `old`, its place in the catalog.
void place(Definer& definer, ObjectInfo& info, ObjectId schema, const std::string& name, const InfoPtr& old) {
  info.is_temporary = schema != Catalog::kSchemas && schema == definer.context.catalog.temporary_schema();
  if (info.is_temporary && !definer.catalog.find(schema)) {
    ObjectInfo own{{.id = schema, .kind = ObjectKind::Schema}};
    own.own_name = fmt::format("{}_{}", kTemporarySchemaName, schema);
    own.is_temporary = true;
    own.grants.owner = definer.owner;
    definer.catalog.put(std::move(own));
  }
  info.id = old ? old->id : definer.new_id();
  info.schema_id = schema;
  info.own_name = name;
  info.name = definer.catalog.shown_name(schema, name);
  info.grants = old ? old->grants : Grants{definer.owner};
  if (old) info.comment = old->comment;
  info.created_at = definer.now;
  info.zone = definer.context.zone;
}

void number_columns(ObjectInfo& info, const InfoPtr& old) {
  info.last_column = old ? old->last_column : 0;
  std::vector<ColumnInfo> unclaimed = old ? old->columns : std::vector<ColumnInfo>();
  for (ColumnInfo& column : info.columns) {
    const auto same = std::ranges::find_if(unclaimed, [&](const ColumnInfo& other) {
      return other.name == column.name && other.type == column.type;
    });
    if (same == unclaimed.end()) {
      column.number = ++info.last_column;
      continue;
    }
    column.number = same->number;
    unclaimed.erase(same);
    if (const auto comment = old->column_comments.find(column.number); comment != old->column_comments.end())
      info.column_comments.insert(*comment);
  }
}

SqlError cannot_be_temporary(ObjectKind kind, SourceOffset offset) {
  return SqlError(sqlstate::kNotSupported, "a {} cannot be temporary", kind_name(kind))
      .at(offset)
      .with_hint("Only a table or a plain view can.");
}

class Creation {
 public:
  Creation(Definer& definer, const ast::Create& create, const std::string& text)
      : definer_(definer),
        create_(create),
        text_(text),
        schema_(definer.context.catalog.schema_for(create.name, create.is_temporary)),
        planning_(definer) {}

  std::optional<NewObject> run(OptionReader& options) && {
    if (is_temporary()) check_temporary();
    if (is_skipped()) return std::nullopt;
    // A view's query may yet make it a temporary one.
    if (create_.kind != ObjectKind::View) claim_name();
    if (!create_.query) {
      describe_declared();
    } else if (create_.kind == ObjectKind::Table) {
      describe_table_as();
    } else if (!describe_query(options)) {
      return std::nullopt;
    }
    ObjectInfo& info = made_.info;
    info.session = planning_.session;
    info.options = create_.options;
    for (Option& option : info.options) option.offset = 0;
    const bool is_copy = !create_.likes.empty() || (create_.query && create_.kind == ObjectKind::Table);
    info.definition =
        is_copy ? declaration_of(definer_.context.catalog, definer_.context.functions, info) : text_;
    if (made_.replaced) check_replacement(definer_.catalog, info, *made_.replaced, create_.name.offset);
    return std::move(made_);
  }

 private:
  bool is_temporary() const { return schema_ == definer_.context.catalog.temporary_schema(); }
  bool has_connector() const { return std::ranges::count(create_.options, "connector", &Option::name) > 0; }

  void check_temporary() const {
    if (create_.kind != ObjectKind::Table && create_.kind != ObjectKind::View)
      throw cannot_be_temporary(create_.kind, create_.name.offset);
    if (!has_connector()) return;
    throw SqlError(sqlstate::kNotSupported, "a temporary table cannot have a connector")
        .at(create_.name.offset)
        .with_hint("Fill it with COPY.");
  }

  bool is_skipped() {
    const InfoPtr existing =
        create_.if_not_exists ? definer_.catalog.find(schema_, create_.name.name) : nullptr;
    if (existing)
      definer_.notify(Notice(sqlstate::kNotice, "\"{}\" already exists, skipping", existing->name));
    return existing != nullptr;
  }

  void claim_name() {
    check_can_create_in(definer_, schema_);
    const InfoPtr existing = definer_.catalog.find(schema_, create_.name.name);
    const bool may_replace = existing && create_.or_replace && existing->kind == create_.kind;
    if (may_replace && create_.query && existing->has_query) {
      definer_.check_owner(*existing);
      made_.replaced = existing;
      return;
    }
    try {
      check_name_is_free(definer_.catalog, schema_, create_.name.name, create_.name.offset);
    } catch (SqlError& error) {
      const auto* select = create_.query ? std::get_if<ast::Select>(&create_.query->body) : nullptr;
      if (select && select->is_siddhi) {
        error.hint =
            "`insert into` creates its stream, so do not define it first. To merge several queries' streams, "
            "use "
            "UNION ALL.";
      }
      if (!may_replace) throw;
      throw SqlError(sqlstate::kNotSupported, "OR REPLACE cannot replace {}", describe(*existing))
          .at(create_.name.offset)
          .with_hint(error.hint);
    }
  }

  void describe_declared() {
    planning_.context.uses = nullptr;
    made_.info = describe_base_object(planning_.context, create_);
    place(definer_, made_.info, schema_, create_.name.name, nullptr);
    set_dependencies(definer_.catalog, made_.info);
  }

  // Its query runs once, in the session, so it may have parameters and read the catalog.
  void describe_table_as() {
    if (create_.watermark) throw watermark_on_table(*create_.watermark);
    if (has_connector()) {
      throw SqlError(sqlstate::kNotSupported, "a table cannot have both a query and a connector")
          .at(create_.name.offset)
          .with_hint("CREATE SINK sends a query's rows through a connector.");
    }
    plan::Plan plan = plan_query(definer_.context, *create_.query, QueryMode::OneShot);
    ast::Create declared{.kind = ObjectKind::Table, .name = create_.name};
    for (const ColumnInfo& column : result_columns(create_, plan)) {
      if (column.type.is_vector() || column.type.id == TypeId::Record) {
        throw SqlError(sqlstate::kInvalidTableDefinition,
                       "column \"{}\" is of type {}, which a table cannot hold", column.name,
                       column.type.name())
            .at(create_.query->offset)
            .with_hint("Cast it to TEXT.");
      }
      declared.columns.push_back({{column.name, create_.query->offset}, column.type});
    }
    made_.info = describe_base_object(planning_.context, declared);
    place(definer_, made_.info, schema_, create_.name.name, nullptr);
    if (create_.with_data) made_.plan = std::move(plan);
  }

  // Returns false if IF NOT EXISTS finds it among the temporary objects.
  bool describe_query(OptionReader& options) {
    plan::Plan plan = planning_.plan(create_, options);
    if (!is_temporary() && std::ranges::any_of(plan.dependencies, &ObjectInfo::is_temporary)) {
      become_temporary();
      if (is_skipped()) return false;
    }
    if (create_.kind == ObjectKind::View) claim_name();
    ObjectInfo& info = made_.info = describe_result(create_, plan);
    place(definer_, info, schema_, create_.name.name, made_.replaced);
    number_columns(info, made_.replaced);
    info.bindings = std::move(planning_.uses.bindings);
    if (create_.kind == ObjectKind::View) {
      set_dependencies(definer_.catalog, info);
      return true;
    }
    info.details = QueryInfo{.id = definer_.new_id()};
    store_plan(definer_.catalog, info, plan);
    made_.plan = std::move(plan);
    return true;
  }

  void become_temporary() {
    if (create_.kind != ObjectKind::View) {
      throw SqlError(sqlstate::kNotSupported, "{}s must not use temporary tables or views",
                     kind_name(create_.kind))
          .at(create_.name.offset)
          .with_hint("It would outlast the session. Let it read an ordinary table.");
    }
    schema_ = definer_.context.catalog.schema_for(create_.name, true);
    definer_.notify(Notice(sqlstate::kNotice, "view \"{}\" will be a temporary view", create_.name.name));
  }

  Definer& definer_;
  const ast::Create& create_;
  const std::string& text_;
  ObjectId schema_;
  Planning planning_;
  NewObject made_;
};

bool is_key_index(const ObjectInfo& table, const std::string& name) {
  return !table.primary_key.empty() && name == table.own_name + "_pkey";
}

}  // namespace
}  // namespace definitions

std::optional<NewObject> define(Definer& definer, const ast::Create& create, const std::string& text,
                                OptionReader& options) {
  try {
    return definitions::Creation(definer, create, text).run(options);
  } catch (SqlError& error) {
    create.plan.locate(error);
    throw;
  }
}

void define(Definer& definer, const ast::CreateFunction& create, const std::string& text) {
  using namespace definitions;
  const Names& names = definer.context.catalog;
  const ObjectId schema = names.schema_for(create.name, false);
  if (schema == names.temporary_schema()) throw cannot_be_temporary(ObjectKind::Function, create.name.offset);
  const std::string name = function_name(create.name.name);
  const InfoPtr old = definer.catalog.find(schema, name);
  if (old && create.if_not_exists)
    return definer.notify(Notice(sqlstate::kNotice, "function {} already exists, skipping", old->name));
  check_can_create_in(definer, schema);
  if (old && create.or_replace && old->kind == ObjectKind::Function) {
    definer.check_owner(*old);
  } else {
    check_name_is_free(definer.catalog, schema, name, create.name.offset);
    // With its schema, a call can tell it from the built-in one.
    if (create.name.schema.empty())
      refuse_built_in_function(definer.context.functions, {create.name.name, create.name.offset});
  }

  Planning planning(definer);
  ObjectInfo function{{.kind = ObjectKind::Function}};
  for (const ast::ColumnDefinition& parameter : create.parameters)
    append_column(function, {parameter.name.text, parameter.type}, parameter.name.offset);
  place(definer, function, schema, name, old);
  function.definition = text;
  function.details = FunctionInfo{create.result};
  function.bindings = functions_called(planning.context, *create.body);
  check_function(planning.context,
                 {function.name, function.schema(), *create.body, create.result, function.bindings, text});
  function.session = planning.session;
  set_dependencies(definer.catalog, function);
  if (old && have_same_text(function, *old)) return;
  if (old) check_replacement(definer.catalog, function, *old, create.name.offset);
  definer.catalog.put(std::move(function));
  if (old) follow_replacement(definer, *old);
}

// It is only listed: tools create one as a matter of course, and then look for it.
void define(Definer& definer, const ast::CreateIndex& create, const std::string& text) {
  using namespace definitions;
  const InfoPtr target = definer.context.catalog.get(create.target);
  std::string name = create.name.name;
  for (int suffix = 1; !create.is_named && definer.catalog.find(target->schema_id, name); ++suffix)
    name = create.name.name + std::to_string(suffix);
  if (create.if_not_exists && (definer.catalog.find(target->schema_id, name) || is_key_index(*target, name)))
    return definer.notify(Notice(sqlstate::kNotice, "\"{}\" already exists, skipping", name));
  check_name_is_free(definer.catalog, target->schema_id, name, create.name.offset);
  if (is_key_index(*target, name)) {
    throw SqlError(sqlstate::kDuplicateTable, "index \"{}\" already exists", name)
        .at(create.name.offset)
        .with_hint("It is the primary key's. Choose another name.");
  }
  if (target->is_system ||
      (target->kind > ObjectKind::Table && target->kind != ObjectKind::MaterializedView)) {
    throw cannot("create an index on", *target,
                 "Only your own tables, materialized views and streams can have one.")
        .at(create.target.offset);
  }
  definer.check_owner(*target);

  ObjectInfo index{{.kind = ObjectKind::Index}};
  Dependency on_target{target->id};
  for (const ast::Name& written : create.columns) {
    const ColumnInfo& column = target->columns[target->ordinal_of(written)];
    index.columns.push_back({.name = column.name, .type = column.type, .number = column.number});
    on_target.columns.push_back(column.number);
  }
  place(definer, index, target->schema_id, name, nullptr);
  index.definition = text;
  index.details = IndexInfo{create.descending};
  index.dependencies = {std::move(on_target)};
  definer.catalog.put(std::move(index));
  if (!target->is_stream) return;
  definer.notify(
      Notice(sqlstate::kNotice, "index \"{}\" is listed, but makes no query faster", name)
          .with_hint(
              "The rows of a stream are found by their time. Index a table, or a view of a relation."));
}

void define(Definer& definer, const ast::CreateSchema& create) {
  const std::string& name = create.name.text;
  if (create.if_not_exists && (definer.catalog.find(Catalog::kSchemas, name) || is_pg_schema(name)))
    return definer.notify(Notice(sqlstate::kNotice, "schema \"{}\" already exists, skipping", name));
  definitions::check_schema_name(definer.catalog, create.name);
  ObjectInfo schema{{.kind = ObjectKind::Schema}};
  definitions::place(definer, schema, Catalog::kSchemas, name, nullptr);
  if (!create.owner.text.empty()) {
    if (!definer.catalog.find(Catalog::kRoles, create.owner.text)) {
      throw SqlError(sqlstate::kUndefinedObject, "role \"{}\" does not exist", create.owner.text)
          .at(create.owner.offset)
          .with_hint("CREATE ROLE makes one.");
    }
    schema.grants.owner = create.owner.text;
    definer.check_owner(schema);
  }
  definer.catalog.put(std::move(schema));
}

}  // namespace weir
