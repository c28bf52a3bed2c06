#include <algorithm>

#include "planner/binder/binder.h"
#include "planner/definitions/base_objects.h"
#include "planner/definitions/columns.h"
#include "planner/definitions/lookup.h"
#include "planner/definitions/planning.h"
#include "planner/physical/stored_plan.h"

// ALTER and COMMENT.
namespace weir {
namespace definitions {
namespace {

using definitions::carry_out;

void rename_schema(Definer& definer, ObjectInfo schema, const ast::Name& name) {
  check_schema_name(definer.catalog, name);
  schema.own_name = name.text;
  const ObjectId id = definer.catalog.put(std::move(schema))->id;
  // They are shown with its name.
  for (const InfoPtr& member : definer.catalog.members_of(id)) definer.catalog.put(*member);
}

void move_to(Definer& definer, ObjectInfo object, ObjectId schema, std::string name, SourceOffset offset) {
  check_can_create_in(definer, schema);
  check_name_is_free(definer.catalog, schema, name, offset);
  object.schema_id = schema;
  object.own_name = std::move(name);
  definer.catalog.put(std::move(object));
}

void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::Rename& action) {
  if (object.kind == ObjectKind::Schema) return rename_schema(definer, std::move(object), action.to);
  const bool is_function = object.kind == ObjectKind::Function;
  if (is_function) refuse_built_in_function(definer.context.functions, action.to);
  const ObjectId schema = object.schema_id;
  move_to(definer, std::move(object), schema, is_function ? function_name(action.to.text) : action.to.text,
          action.to.offset);
}

void carry_out(Definer& definer, const ObjectInfo& object, const ast::Alter::SetSchema& action) {
  if (object.kind == ObjectKind::Index || object.kind == ObjectKind::Schema) {
    throw cannot("change the schema of", object,
                 object.kind == ObjectKind::Index ? "It goes where its table goes." : "Schemas do not nest.");
  }
  const Names& names = definer.context.catalog;
  const ObjectId schema =
      names.schema_for({action.schema.text, object.own_name, action.schema.offset}, false);
  if (object.is_temporary || schema == names.temporary_schema()) {
    throw SqlError(sqlstate::kNotSupported, "cannot move objects into or out of temporary schemas")
        .at(action.schema.offset)
        .with_hint("CREATE TABLE AS makes a copy.");
  }
  if (schema == object.schema_id) return;
  move_to(definer, object, schema, object.own_name, action.schema.offset);
  for (const InfoPtr& dependant : definer.catalog.dependants_of(object.id)) {
    if (dependant->kind == ObjectKind::Index)
      move_to(definer, *dependant, schema, dependant->own_name, action.schema.offset);
  }
}

void carry_out(Definer& definer, ObjectInfo object, const ast::Watermark& watermark) {
  if (object.kind == ObjectKind::Table) throw watermark_on_table(watermark);
  if (object.kind != ObjectKind::Stream)
    throw cannot("set the watermark of", object, "Only a stream has one.");
  const size_t ordinal = object.ordinal_of(watermark.column);
  if (object.time_column != ordinal) {
    throw SqlError(sqlstate::kNotSupported, "cannot make \"{}\" the event time of {}", watermark.column.text,
                   describe(object))
        .at(watermark.column.offset)
        .with_detail(
            object.time_column
                ? fmt::format("Its rows have the times in \"{}\", and only the delay can be changed.",
                              object.columns[*object.time_column].name)
                : "It has no WATERMARK of its own, so its rows have other times.")
        .with_hint("Derive a stream that has one: CREATE STREAM name (WATERMARK FOR ...) AS SELECT ...");
  }
  Planning planning(definer);
  Binder binder(planning.context, QueryMode::Continuous);
  object.watermark_delay = bind_watermark_delay(binder, watermark, object.columns[ordinal].type);
  object.is_altered = true;
  if (QueryInfo* query = object.as<QueryInfo>()) {
    plan::Plan plan = load_plan(query->plan, definer.context.functions);
    plan.root.as<plan::Retime>()->delay = object.watermark_delay;
    query->plan = stored_plan(plan);
  }
  definer.catalog.put(std::move(object));
}

// As in PostgreSQL, whose tools rely on it, ALTER TABLE can rename or move any relation.
bool is_for_any_relation(const ast::Alter::Action& action) {
  return std::holds_alternative<ast::Alter::Rename>(action) ||
         std::holds_alternative<ast::Alter::SetSchema>(action) ||
         std::holds_alternative<ast::Alter::RenameColumn>(action);
}

void refuse_system_object(const ObjectInfo& object, std::string_view verb, SourceOffset offset) {
  if (object.is_system || (object.kind == ObjectKind::Schema && object.is_temporary))
    throw cannot(verb, object, "The server keeps it.").at(offset);
}

void dispatch(Definer& definer, const ObjectInfo& object, const ast::Alter::Action& action) {
  std::visit(
      [&]<class Action>(const Action& chosen) {
        if constexpr (std::is_same_v<Action, ast::Alter::SetOptions> ||
                      std::is_same_v<Action, ast::Alter::Pause>) {
          WEIR_UNREACHABLE();
        } else {
          carry_out(definer, object, chosen);
        }
      },
      action);
}

}  // namespace
}  // namespace definitions

InfoPtr find_altered(Definer& definer, const ast::Alter& alter) {
  using namespace definitions;
  InfoPtr object = find_named(definer, alter.kind.value_or(ObjectKind::Stream), alter.name, alter.if_exists);
  if (!object) return nullptr;
  refuse_system_object(*object, "alter", alter.name.offset);
  const bool takes_any = alter.kind == ObjectKind::Table && object->kind != ObjectKind::Function &&
                         std::ranges::all_of(alter.actions, is_for_any_relation);
  if (alter.kind && !takes_any) check_kind(*object, *alter.kind, "ALTER", alter.name.offset);
  definer.check_owner(*object);
  return object;
}

void alter(Definer& definer, const ObjectInfo& object, const ast::Alter::Action& action) {
  definitions::dispatch(definer, *definer.catalog.current(object), action);
}

void comment(Definer& definer, const ast::Comment& comment) {
  using namespace definitions;
  const SourceOffset offset = comment.name.offset;
  ObjectInfo object = *find_named(definer, comment.kind, comment.name, false);
  refuse_system_object(object, "comment on", offset);
  // PostgreSQL's tools see a stream as a table, or as a materialized view.
  const bool is_as_shown =
      object.kind == ObjectKind::Stream &&
      comment.kind == (object.has_query ? ObjectKind::MaterializedView : ObjectKind::Table);
  if (comment.column && object.kind > ObjectKind::Sink)
    throw cannot("comment on a column of", object, "Only a stream, table, view or sink has columns.")
        .at(offset);
  if (!comment.column && !is_as_shown) check_kind(object, comment.kind, "COMMENT ON", offset);
  definer.check_owner(object);
  if (comment.column) {
    const ColumnNumber number = object.columns[object.ordinal_of(*comment.column)].number;
    object.column_comments.erase(number);
    if (!comment.text.empty()) object.column_comments[number] = comment.text;
  } else {
    object.comment = comment.text;
  }
  definer.catalog.put(std::move(object));
}

}  // namespace weir
