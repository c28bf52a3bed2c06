#include <algorithm>

#include "common/limits.h"
#include "planner/binder/expression_binder.h"

// CREATE STREAM and CREATE TABLE with columns, and CREATE FUNCTION.
namespace weir {
namespace {

void bind_columns(PlanContext& context, const ast::Create& create, ObjectInfo& object) {
  if (create.columns.size() > limits::kColumns) {
    throw SqlError(sqlstate::kTooManyColumns, "a {} can have at most {} columns", kind_name(create.kind),
                   limits::kColumns)
        .at(create.columns[limits::kColumns].name.offset);
  }
  for (const ast::ColumnDefinition& column : create.columns) {
    const ast::Name& name = column.name;
    if (std::ranges::find(object.columns, name.text, &ColumnInfo::name) != object.columns.end()) {
      throw SqlError(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once", name.text)
          .at(name.offset)
          .with_hint("Give each column a name of its own.");
    }
    if (column.default_value) {
      Binder binder(context, QueryMode::OneShot);
      binder.in_default = true;
      plan::Expr value = ExpressionBinder(binder, Scope(), "DEFAULT").bind_plain(*column.default_value);
      binder.build.evaluate(binder.build.coerce(std::move(value), column.type, Coercion::Assignment));
    }
    object.columns.push_back(
        {name.text, column.type, false, column.not_null, column.default_value, column.computed});
    object.columns.back().metadata = column.metadata;
    object.columns.back().value_text = column.value_text;
  }
}

void bind_primary_key(const ast::Create& create, ObjectInfo& object) {
  if (object.is_stream) {
    throw SqlError(sqlstate::kInvalidTableDefinition, "a stream cannot have a primary key")
        .at(create.primary_key[0].offset)
        .with_hint("Use a table, or read the latest row of each key with [PARTITION BY key ROWS 1].");
  }
  object.primary_key = target_ordinals(object, create.primary_key);
  for (const size_t ordinal : object.primary_key) object.columns[ordinal].not_null = true;
}

void bind_watermark(PlanContext& context, const ast::Watermark& watermark, ObjectInfo& object) {
  const ast::Name& name = watermark.column;
  if (!object.is_stream) {
    throw SqlError(sqlstate::kInvalidTableDefinition, "a table cannot have a watermark")
        .at(name.offset)
        .with_hint("Use CREATE STREAM.");
  }
  object.time_column = object.ordinal_of(name);
  ColumnInfo& column = object.columns[*object.time_column];
  Binder binder(context, QueryMode::Continuous);
  object.watermark_delay = bind_watermark_delay(binder, watermark, column.type);
  column.not_null = true;
  object.time = {TimeDomain::Origin::Event, column.type};
  object.follows_server_clock = false;
}

}  // namespace

Schema renamed(Schema columns, const std::vector<ast::Name>& names) {
  plan::Columns named;
  for (const Field& field : columns) named.push_back({.name = field.name});
  rename(named, names);
  for (size_t c = 0; c < columns.size(); ++c) columns[c].name = named[c].name;
  return columns;
}

ObjectInfo plan_base_object(PlanContext& context, const ast::Create& create) {
  ObjectInfo object{{.name = catalog_name(create.name), .kind = create.kind}};
  object.is_stream = create.kind == ObjectKind::Stream;
  object.follows_server_clock = true;
  bind_columns(context, create, object);
  if (object.is_stream) object.time.origin = TimeDomain::Origin::Arrival;
  if (!create.primary_key.empty()) bind_primary_key(create, object);
  if (create.watermark) bind_watermark(context, *create.watermark, object);
  if (!object.is_stream) return object;
  object.columns.push_back({.name = "arrival_time", .type = TypeId::TimestampTz, .hidden = true});
  object.columns[object.time_column.value_or(object.columns.size() - 1)].time_offset = TickRange();
  return object;
}

ObjectInfo plan_function(PlanContext& context, const ast::CreateFunction& create,
                         std::vector<std::string>& dependencies) {
  ObjectInfo function{{.name = function_name(catalog_name(create.name)), .kind = ObjectKind::Function}};
  bind_columns(context, {.kind = ObjectKind::Function, .columns = create.parameters}, function);
  function.body = create.body;
  function.result = create.result;

  Binder binder(context, QueryMode::OneShot);
  std::vector<plan::Expr> args;
  for (const ColumnInfo& parameter : function.columns)
    args.push_back(plan::Expr::of(binder.columns.make(parameter.type, parameter.name)));
  expand_function(binder, function, std::move(args));
  dependencies = binder.dependency_names();
  return function;
}

ObjectInfo plan_index(PlanContext& context, const ast::CreateIndex& create) {
  const std::shared_ptr<const ObjectInfo> target = context.catalog.get(create.target);
  if (target->query || target->is_system || target->kind > ObjectKind::Table) {
    throw SqlError(sqlstate::kWrongObjectType, "cannot create an index on {} \"{}\"", kind_name(target->kind),
                   target->name)
        .at(create.target.offset)
        .with_hint("Only your own tables and streams can have one, and queries do not need it.");
  }
  ObjectInfo index{{.name = create.name.name, .kind = ObjectKind::Index}};
  index.descending = create.descending;
  for (const ast::Name& column : create.columns)
    index.columns.push_back({column.text, target->columns[target->ordinal_of(column)].type});
  return index;
}

int64_t bind_watermark_delay(Binder& binder, const ast::Watermark& watermark, Type column_type) {
  const ast::Name& name = watermark.column;
  if (!column_type.is_timestamp() && column_type.id != TypeId::BigInt) {
    throw SqlError(sqlstate::kDatatypeMismatch, "column \"{}\" is of type {}, which cannot be event time",
                   name.text, column_type.name())
        .at(name.offset)
        .with_hint("Make it a TIMESTAMP, TIMESTAMPTZ or BIGINT.");
  }
  const ast::Expr& expr = *watermark.expr;
  const bool has_delay = expr.kind == ast::ExprKind::Call && expr.text == "-" && expr.args.size() == 2;
  const ast::Expr& time = has_delay ? *expr.args[0] : expr;
  if (time.kind != ast::ExprKind::Column || time.text != name.text) {
    throw SqlError(sqlstate::kInvalidTableDefinition,
                   "a watermark must be its column, less a delay if there is one")
        .at(expr.offset)
        .with_hint(fmt::format("Write WATERMARK FOR {0} AS {0} - {1}.", name.text,
                               column_type.is_timestamp() ? "INTERVAL '5' SECOND" : "5"));
  }
  return has_delay ? binder.bind_duration(*expr.args[1], column_type, "a watermark's delay", 0) : 0;
}

}  // namespace weir
