#include "planner/definitions/columns.h"

#include <algorithm>

#include "common/strings.h"
#include "common/text/identifiers.h"
#include "planner/binder/binder.h"
#include "planner/definitions/base_objects.h"
#include "planner/definitions/lookup.h"
#include "planner/definitions/planning.h"
#include "planner/physical/stored_plan.h"
#include "planner/physical/widen_inputs.h"
#include "planner/result.h"

namespace weir::definitions {
namespace {

void require_own_columns(const ObjectInfo& object, std::string_view what) {
  if (object.has_query) throw cannot(what, object, "Its query gives its columns. Use CREATE OR REPLACE.");
  if (object.kind > ObjectKind::Table)
    throw cannot(what, object, "Only a stream or a table has columns of its own.");
}

SqlError already_exists(const ObjectInfo& object, const ast::Name& column) {
  return SqlError(sqlstate::kDuplicateColumn, R"(column "{}" of "{}" already exists)", column.text,
                  object.name)
      .at(column.offset)
      .with_hint("Choose another name.");
}

bool has_column(const ObjectInfo& object, const std::string& name) {
  return std::ranges::count(object.columns, name, &ColumnInfo::name) > 0;
}

// Puts the new version of an object, and brings its completion and its indexes up to date.
void put_altered(Definer& definer, ObjectInfo object) {
  if (object.is_base()) {
    Planning planning(definer.catalog, definer.context.functions, object);
    check_expressions(planning.context, object);
    if (auto* source = object.as<SourceInfo>())
      source->completion = stored_expressions(plan_completion(planning.context, object));
    set_dependencies(definer.catalog, object);
  }
  const InfoPtr table = definer.catalog.put(std::move(object));
  for (const InfoPtr& dependant : definer.catalog.dependants_of(table->id)) {
    if (dependant->kind != ObjectKind::Index) continue;
    ObjectInfo index = *dependant;
    for (ColumnInfo& column : index.columns) {
      const ColumnInfo& indexed = table->columns[*table->find_column(column.number)];
      column.name = indexed.name;
      column.type = indexed.type;
    }
    index.is_altered = true;
    if (index.schema() != dependant->schema()) definer.catalog.put(std::move(index));
  }
}

Rows as_one_row(Value value, Type type) {
  value.type = type;
  return Rows::from_values(std::vector{type}, {{std::move(value)}});
}

void check_addable(const ObjectInfo& object, const ast::ColumnDefinition& column) {
  const auto& [name, offset] = column.name;
  if (column.computed) {
    throw SqlError(sqlstate::kNotSupported, "a computed column cannot be added")
        .at(offset)
        .with_hint("Older rows would lack its value. Compute it in a view.");
  }
  if (!column.metadata.empty() && !object.has_connector) {
    throw SqlError(sqlstate::kInvalidTableDefinition,
                   "column \"{}\" is METADATA, and \"{}\" has no connector", name, object.name)
        .at(offset)
        .with_hint("Leave METADATA out.");
  }
  const auto reader = std::ranges::find(object.columns, name, &ColumnInfo::source_name);
  if (reader == object.columns.end()) return;
  throw SqlError(sqlstate::kDuplicateColumn, R"(column "{}" already reads the field "{}")", reader->name,
                 name)
      .at(offset)
      .with_hint("A column that is renamed goes on reading the same field of its connector's rows.");
}

// The column, and the computed ones that read it, directly or not.
std::vector<ColumnNumber> with_computed_readers(const ObjectInfo& object, ColumnNumber number) {
  std::vector<ColumnNumber> numbers = {number};
  const auto reads_one = [&](const BoundColumn& read) {
    return read.is_used && std::ranges::count(numbers, read.number) > 0;
  };
  for (const auto& [computed, expression] : object.expressions) {
    if (std::ranges::any_of(expression.columns, reads_one)) numbers.push_back(computed);
  }
  return numbers;
}

void remove_column(ObjectInfo& object, ColumnNumber number) {
  const size_t ordinal = *object.find_column(number);
  const auto refusal = [&](std::string_view role, std::string hint) {
    return SqlError(sqlstate::kNotSupported, "cannot drop column \"{}\", which is {} {}",
                    object.columns[ordinal].name, role, describe(object))
        .with_hint(std::move(hint));
  };
  if (std::ranges::count(object.primary_key, ordinal) > 0)
    throw refusal("in the primary key of", "CREATE TABLE AS can copy the other columns.");
  if (object.time_column == ordinal) throw refusal("the event time of", "Create another stream without it.");
  if (given_ordinals(object, {}) == std::vector{ordinal})
    throw refusal("the only one that is written to", "Add another column first.");
  if (const ColumnInfo& column = object.columns[ordinal];
      object.has_connector && !column.computed && column.metadata.empty())
    object.dropped_fields.push_back(column);
  object.columns.erase(object.columns.begin() + static_cast<ptrdiff_t>(ordinal));
  object.is_altered = true;
  object.expressions.erase(number);
  object.column_comments.erase(number);
  for (size_t& part : object.primary_key) part -= part > ordinal ? 1 : 0;
  if (object.time_column > ordinal) --*object.time_column;
}

bool calls_any(const ObjectInfo& object, const ColumnInfo& column, const std::set<ObjectId>& functions) {
  const ColumnExpression* expression = object.expression_of(column);
  return expression && std::ranges::any_of(expression->functions, [&](const Binding& called) {
           return functions.contains(called.object);
         });
}

// Whether every value of one type is a value of the other.
bool widens(Type from, Type to) {
  if (from.is_string())
    return to.is_string() && (to.length == 0 || (from.length != 0 && to.length >= from.length));
  if (to.id == TypeId::Numeric && (from.is_integer() || from.id == TypeId::Numeric)) {
    constexpr int32_t kDigits[] = {5, 10, 19};
    if (from.is_integer())
      from.length = kDigits[static_cast<int>(from.id) - static_cast<int>(TypeId::SmallInt)];
    return to.length == 0 ||
           (from.length != 0 && to.scale >= from.scale && to.length - to.scale >= from.length - from.scale);
  }
  if (to.id == TypeId::Real) return from.id == TypeId::SmallInt;
  if (to.id == TypeId::Double)
    return from.id == TypeId::SmallInt || from.id == TypeId::Integer || from.id == TypeId::Real;
  return from.is_integer() && to.is_integer() && to.id > from.id;
}

ObjectInfo widened_reader(Definer& definer, const ObjectInfo& reader) {
  Functions& functions = definer.context.functions;
  ObjectInfo info = reader;
  QueryInfo* query = info.as<QueryInfo>();
  if (!query) {
    take_result(info, plan_again(definer.catalog, functions, reader));
    return info;
  }
  std::vector<std::shared_ptr<const RelationInfo>> inputs;
  for (const ObjectId input : query->inputs) inputs.push_back(definer.catalog.find(input));
  const plan::Plan plan = plan::widen_inputs(load_plan(query->plan, functions), inputs, functions,
                                             definer.failed_rows(reader.id));
  query->plan = stored_plan(plan);
  const Schema result = plan.schema();
  for (size_t c = 0; c < result.size(); ++c) info.columns[c].type = result[c].type;
  return info;
}

void widen_readers(Definer& definer, ObjectId id, const ast::Name& column) {
  std::set<ObjectId> changed = {id};
  for (const InfoPtr& reader : definer.catalog.all_dependants_of(id)) {
    const auto has_changed = [&](const Dependency& dependency) {
      return changed.contains(dependency.object);
    };
    if (!reader->has_query || std::ranges::none_of(reader->dependencies, has_changed)) continue;
    try {
      ObjectInfo info = widened_reader(definer, *reader);
      const bool is_wider = info.schema() != reader->schema();
      if (is_wider || info.kind == ObjectKind::View) changed.insert(info.id);
      if (is_wider || info.as<QueryInfo>()) definer.catalog.put(std::move(info));
    } catch (const SqlError& error) {
      throw SqlError(sqlstate::kDependentObjects,
                     "cannot change the type of column \"{}\", because {} cannot follow", column.text,
                     describe(*reader))
          .at(column.offset)
          .with_detail(fmt::format("The reason is that {}.{}{}", error.message,
                                   error.detail.empty() ? "" : " ", error.detail))
          .with_hint("Drop it first, and create it again afterwards.");
    }
  }
}

}  // namespace

void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::RenameColumn& action) {
  if (object.kind >= ObjectKind::Sink) {
    throw cannot("rename a column of", object,
                 object.kind == ObjectKind::Sink
                     ? "Its destination goes by those names. Use CREATE OR REPLACE."
                     : "Only a stream, table or view has columns.");
  }
  ColumnInfo& column = object.columns[object.ordinal_of(action.column)];
  if (has_column(object, action.to.text)) throw already_exists(object, action.to);
  if (object.has_connector && !column.computed && column.source_name.empty())
    column.source_name = column.name;
  column.name = action.to.text;
  if (column.source_name == column.name) column.source_name.clear();
  object.is_altered = true;
  put_altered(definer, std::move(object));
}

void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::AddColumn& action) {
  const ast::ColumnDefinition& written = action.column;
  require_own_columns(object, "add a column to");
  if (has_column(object, written.name.text)) {
    if (!action.if_not_exists) throw already_exists(object, written.name);
    return definer.notify(
        Notice(sqlstate::kNotice, "{}, skipping", already_exists(object, written.name).message));
  }
  check_addable(object, written);
  ColumnInfo& column = append_column(object,
                                     {.name = written.name.text,
                                      .type = written.type,
                                      .not_null = written.not_null,
                                      .metadata = written.metadata},
                                     written.name.offset);
  column.in_older_rows = as_one_row(Value::null(column.type), column.type);
  if (written.default_value) {
    Planning planning(definer);
    auto [value, is_pure] = evaluate_default(planning.context, written);
    if (!is_pure) {
      throw SqlError(sqlstate::kNotSupported, "the default of an added column cannot be drawn at random")
          .at(written.default_value->offset)
          .with_hint("All older rows get one value. Add it with no default, and UPDATE them.");
    }
    column.in_older_rows = as_one_row(std::move(value), column.type);
    object.expressions[column.number] = declared_expression(planning.context, written);
    object.session.settings.merge(planning.session.settings);
  }
  put_altered(definer, std::move(object));
}

void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::DropColumn& action) {
  require_own_columns(object, "drop a column of");
  const auto& [name, offset] = action.column;
  if (action.if_exists && !has_column(object, name)) {
    return definer.notify(
        Notice(sqlstate::kNotice, R"(column "{}" of "{}" does not exist, skipping)", name, object.name));
  }
  const std::vector<ColumnNumber> numbers =
      with_computed_readers(object, object.columns[object.ordinal_of(action.column)].number);
  std::vector<std::string> others;
  for (const ColumnNumber number : std::span(numbers).subspan(1))
    others.push_back(fmt::format("column \"{}\"", object.columns[*object.find_column(number)].name));
  std::set<ObjectId> readers;
  for (const InfoPtr& dependant : definer.catalog.all_dependants_of(object.id)) {
    const auto is_lost = [&](const Dependency& need) {
      return readers.contains(need.object) ||
             (need.object == object.id &&
              std::ranges::find_first_of(need.columns, numbers) != need.columns.end());
    };
    if (std::ranges::none_of(dependant->dependencies, is_lost)) continue;
    readers.insert(dependant->id);
    if (dependant->kind != ObjectKind::Index) others.push_back(describe(*dependant));
  }
  try {
    for (auto number = numbers.rbegin(); number != numbers.rend(); ++number) remove_column(object, *number);
  } catch (SqlError& error) {
    throw std::move(error).at(offset);
  }
  if (!others.empty() && !action.cascade) {
    throw SqlError(sqlstate::kDependentObjects, "cannot drop column \"{}\" of {} because {} depends on it",
                   name, describe(object), others[0])
        .at(offset)
        .with_detail(fmt::format("It is read by {}.", join(others, ", ")))
        .with_hint("Use DROP COLUMN ... CASCADE to drop them too.");
  }
  if (!others.empty()) definer.notify(Notice(sqlstate::kNotice, "drop cascades to {}", join(others, ", ")));
  for (const ObjectId id : readers) definer.catalog.erase(id);
  put_altered(definer, std::move(object));
}

void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::SetColumnType& action) {
  require_own_columns(object, "change the type of a column of");
  const size_t ordinal = object.ordinal_of(action.column);
  ColumnInfo& column = object.columns[ordinal];
  if (column.type == action.type) return;
  if (object.time_column == ordinal || !widens(column.type, action.type)) {
    const std::string name = quote_name_if_needed(column.name);
    throw SqlError(sqlstate::kNotSupported, "cannot change the type of column \"{}\" from {} to {}",
                   column.name, column.type.name(), action.type.name())
        .at(action.column.offset)
        .with_detail(object.time_column == ordinal
                         ? "It is the stream's event time."
                         : "A type can only be widened, to one that holds all its values.")
        .with_hint(
            object.is_stream
                ? fmt::format("Cast {} in a view, or add a column of the new type.", name)
                : fmt::format(
                      "Add a column of the new type, UPDATE it from {0}, drop {0}, and rename the new one.",
                      name));
  }
  if (column.in_older_rows) {
    Binder binder(definer.context, QueryMode::OneShot);
    const plan::Expr value = plan::Expr::constant(column.in_older_rows->columns[0]->get(0));
    column.in_older_rows = as_one_row(
        *binder.build.evaluate(binder.build.coerce(value, action.type, Coercion::Assignment)), action.type);
  }
  column.type = action.type;
  object.is_altered = true;
  const ObjectId id = object.id;
  try {
    put_altered(definer, std::move(object));
  } catch (SqlError& error) {
    // A formula does not fit the new type, and the position is one in its own text.
    error.offset = action.column.offset;
    throw;
  }
  widen_readers(definer, id, action.column);
}

std::vector<std::string> describe_calls(const ObjectInfo& object, const std::set<ObjectId>& functions) {
  std::vector<std::string> calls;
  for (const ColumnInfo& column : object.columns) {
    if (!calls_any(object, column, functions)) continue;
    calls.push_back(fmt::format("{}column \"{}\" of {}", column.computed ? "" : "the default of ",
                                column.name, describe(object)));
  }
  return calls;
}

void drop_calls(Definer& definer, ObjectId id, const std::set<ObjectId>& functions) {
  while (true) {
    ObjectInfo object = *definer.catalog.find(id);
    const auto column = std::ranges::find_if(
        object.columns, [&](const ColumnInfo& each) { return calls_any(object, each, functions); });
    if (column == object.columns.end()) return;
    if (column->computed) {
      const ast::Alter::DropColumn action{.column = {column->name}, .cascade = true};
      carry_out(definer, std::move(object), action);
    } else {
      object.expressions.erase(column->number);
      object.is_altered = true;
      put_altered(definer, std::move(object));
    }
  }
}

}  // namespace weir::definitions
