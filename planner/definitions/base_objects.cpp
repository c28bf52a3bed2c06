#include "planner/definitions/base_objects.h"

#include <algorithm>

#include "common/limits.h"
#include "planner/binder/expression_binder.h"
#include "planner/definitions/lookup.h"

namespace weir::definitions {
namespace {

class BaseObjectBuilder {
 public:
  BaseObjectBuilder(PlanContext& context, const ast::Create& create)
      : context_(context), create_(create), object_{{.name = create.name.name, .kind = create.kind}} {}

  ObjectInfo build() && {
    object_.is_stream = create_.kind == ObjectKind::Stream;
    object_.follows_server_clock = true;
    if (object_.is_stream) object_.time.origin = TimeDomain::Origin::Arrival;
    auto like = create_.likes.begin();
    for (size_t c = 0; c <= create_.columns.size(); ++c) {
      for (; like != create_.likes.end() && like->place == c; ++like) copy_columns(*like);
      if (c < create_.columns.size()) declare_column(create_.columns[c]);
    }
    if (!create_.primary_key.empty()) set_primary_key(create_.primary_key);
    if (create_.watermark) declare_watermark(*create_.watermark);
    if (object_.time_column) take_event_time();
    if (object_.is_stream) {
      object_.columns.push_back({.name = "arrival_time",
                                 .type = TypeId::TimestampTz,
                                 .hidden = true,
                                 .number = ++object_.last_column});
      object_.columns[object_.time_column.value_or(object_.columns.size() - 1)].time_offset = TickRange();
    }
    for (const auto& [number, written] : declared_) bind_expression(number, *written);
    check_expressions(context_, object_);
    return std::move(object_);
  }

 private:
  void declare_column(const ast::ColumnDefinition& column) {
    const ColumnInfo& added = append_column(object_,
                                            {.name = column.name.text,
                                             .type = column.type,
                                             .not_null = column.not_null,
                                             .computed = column.computed != nullptr,
                                             .metadata = column.metadata},
                                            column.name.offset);
    if (column.default_value) evaluate_default(context_, column);
    if (column.default_value || column.computed) declared_.emplace_back(added.number, &column);
  }

  // A formula reads the given columns, and the computed ones before it.
  void bind_expression(ColumnNumber number, const ast::ColumnDefinition& written) {
    ColumnExpression& expression = object_.expressions[number] = declared_expression(context_, written);
    // Until the object is copied, an error then points into the statement.
    expression.parsed.get([&] { return written.computed ? written.computed : written.default_value; });
    if (!written.computed) return;
    for (const ColumnInfo& column : object_.columns) {
      if (column.hidden || (column.computed && column.number >= number)) continue;
      expression.columns.push_back(
          {column.number, column.name, times_named(*written.computed, column.name) > 0});
    }
  }

  InfoPtr source_of(const ast::Like& like) const {
    InfoPtr source = context_.catalog.get(like.source);
    try {
      if (source->kind >= ObjectKind::Sink)
        throw cannot("copy the columns of", *source, "LIKE takes a stream, table or view.");
      context_.check_read(*source);
    } catch (SqlError& error) {
      throw std::move(error).at(like.source.offset);
    }
    return source;
  }

  void copy_columns(const ast::Like& like) {
    const InfoPtr source = source_of(like);
    const size_t first = object_.columns.size();
    std::map<ColumnNumber, ColumnNumber> numbers;
    for (const ColumnInfo& column : source->columns) {
      if (column.hidden) break;
      const ColumnInfo copy{.name = column.name,
                            .type = column.type,
                            .not_null = column.not_null,
                            .computed = column.computed && like.with_formulas};
      numbers[column.number] = append_column(object_, copy, like.source.offset).number;
    }
    for (const auto& [number, expression] : source->expressions) {
      if (!(source->columns[*source->find_column(number)].computed ? like.with_formulas : like.with_defaults))
        continue;
      ColumnExpression& copy = object_.expressions[numbers.at(number)] = expression;
      std::erase_if(copy.columns,
                    [&](const BoundColumn& column) { return !numbers.contains(column.number); });
      for (BoundColumn& column : copy.columns) column.number = numbers.at(column.number);
    }
    for (const auto& [number, text] : source->column_comments) {
      if (like.with_comments) object_.column_comments[numbers.at(number)] = text;
    }
    if (like.with_key && !source->primary_key.empty() && !object_.is_stream) {
      std::vector<ast::Name> key;
      for (const size_t ordinal : source->primary_key)
        key.push_back({source->columns[ordinal].name, like.source.offset});
      set_primary_key(key);
    }
    if (like.with_watermark && source->time_column && object_.is_stream && !object_.time_column) {
      object_.time_column = first + *source->time_column;
      object_.watermark_delay = source->watermark_delay;
    }
  }

  void set_primary_key(const std::vector<ast::Name>& columns) {
    if (object_.is_stream) {
      throw SqlError(sqlstate::kInvalidTableDefinition, "a stream cannot have a primary key")
          .at(columns[0].offset)
          .with_hint("Use a table, or read the latest row of each key with [PARTITION BY key ROWS 1].");
    }
    if (!object_.primary_key.empty()) {
      throw SqlError(sqlstate::kInvalidTableDefinition, "multiple primary keys for \"{}\" are not allowed",
                     object_.name)
          .at(columns[0].offset)
          .with_hint("LIKE copies a key unless it has EXCLUDING INDEXES.");
    }
    object_.primary_key = target_ordinals(object_, columns);
    for (const size_t ordinal : object_.primary_key) object_.columns[ordinal].not_null = true;
  }

  void declare_watermark(const ast::Watermark& watermark) {
    if (!object_.is_stream) throw watermark_on_table(watermark);
    object_.time_column = object_.ordinal_of(watermark.column);
    Binder binder(context_, QueryMode::Continuous);
    object_.watermark_delay =
        bind_watermark_delay(binder, watermark, object_.columns[*object_.time_column].type);
  }

  void take_event_time() {
    ColumnInfo& column = object_.columns[*object_.time_column];
    column.not_null = true;
    object_.time = {TimeDomain::Origin::Event, column.type};
    object_.follows_server_clock = false;
  }

  PlanContext& context_;
  const ast::Create& create_;
  ObjectInfo object_;
  std::vector<std::pair<ColumnNumber, const ast::ColumnDefinition*>> declared_;  // those with an expression
};

}  // namespace

ObjectInfo describe_base_object(PlanContext& context, const ast::Create& create) {
  return BaseObjectBuilder(context, create).build();
}

ColumnInfo& append_column(ObjectInfo& object, ColumnInfo column, SourceOffset offset) {
  const auto end = std::ranges::find(object.columns, true, &ColumnInfo::hidden);
  if (std::cmp_greater_equal(end - object.columns.begin(), limits::kColumns)) {
    throw SqlError(sqlstate::kTooManyColumns, "a {} can have at most {} columns", kind_name(object.kind),
                   limits::kColumns)
        .at(offset);
  }
  if (std::ranges::find(object.columns.begin(), end, column.name, &ColumnInfo::name) != end) {
    throw SqlError(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once", column.name)
        .at(offset)
        .with_hint("Give each column a name of its own.");
  }
  column.number = ++object.last_column;
  return *object.columns.insert(end, std::move(column));
}

std::pair<Value, bool> evaluate_default(PlanContext& context, const ast::ColumnDefinition& column) {
  Binder binder(context, QueryMode::OneShot);
  binder.in_default = true;
  plan::Expr value = ExpressionBinder(binder, Scope(), "DEFAULT").bind_plain(*column.default_value);
  value = binder.build.coerce(std::move(value), column.type, Coercion::Assignment);
  return {binder.build.evaluate(value).value_or(Value::null(column.type)), value.is_pure()};
}

ColumnExpression declared_expression(const PlanContext& context, const ast::ColumnDefinition& column) {
  return {column.value_text, context.zone,
          functions_called(context, column.computed ? *column.computed : *column.default_value)};
}

void check_expressions(PlanContext& context, const ObjectInfo& object) {
  if (object.expressions.empty()) return;
  plan_completion(context, object);
  plan_defaults(context, object, {});
}

SqlError watermark_on_table(const ast::Watermark& watermark) {
  return SqlError(sqlstate::kInvalidTableDefinition, "a table cannot have a watermark")
      .at(watermark.column.offset)
      .with_hint("Use CREATE STREAM.");
}

}  // namespace weir::definitions
