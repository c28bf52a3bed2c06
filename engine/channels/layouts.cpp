#include "engine/channels/layouts.h"

#include <algorithm>

#include "executor/expressions/evaluator.h"

namespace weir {
namespace {

ColumnPtr cast_column(const ColumnPtr& values, size_t count, Type from, Type to) {
  const plan::Column given{0, from, ""};
  FunctionContext functions;
  RowErrors unfit;
  Evaluator cast(plan::Expr::make(plan::ExprKind::TryCast, to, {plan::Expr::of(given)}), {given}, functions);
  return cast.evaluate(Batch{.rows = {{values}, count}}, unfit);
}

std::pair<ColumnNumber, Type> number_and_type(const ColumnInfo& column) {
  return {column.number, column.type};
}

}  // namespace

RowLayout layout_of(std::span<const ColumnInfo> columns) {
  RowLayout layout;
  std::ranges::transform(columns, std::back_inserter(layout.columns), number_and_type);
  return layout;
}

std::span<const ColumnInfo> visible_columns(const RelationInfo& object) {
  return {object.columns.begin(), std::ranges::find(object.columns, true, &ColumnInfo::hidden)};
}

bool has_layout(const RelationInfo& object, const RowLayout& layout) {
  return std::ranges::equal(object.columns, layout.columns, {}, number_and_type);
}

bool have_same_layout(const RelationInfo& a, const RelationInfo& b) {
  return &a == &b || std::ranges::equal(a.columns, b.columns, {}, number_and_type, number_and_type);
}

Rows reshaped(const Rows& rows, const RowLayout& from, std::span<const ColumnInfo> to) {
  if (std::ranges::equal(to, from.columns, {}, number_and_type)) return rows;
  std::map<ColumnNumber, size_t> place_of;
  for (size_t place = 0; place < from.columns.size(); ++place) place_of[from.columns[place].first] = place;

  Rows result{.count = rows.count};
  for (const ColumnInfo& column : to) {
    ColumnPtr values;
    Type type = column.type;
    if (const auto found = place_of.find(column.number); found != place_of.end()) {
      values = rows.columns[found->second];
      type = from.columns[found->second].second;
    } else {
      const Value value = column.in_older_rows ? column.in_older_rows->columns[0]->get(0) : Value::null(type);
      values = share(Column::repeated(value, rows.count));
      if (value.type.id != type.id) type = value.type;
    }
    result.columns.push_back(type == column.type ? values
                                                 : cast_column(values, rows.count, type, column.type));
  }
  return result;
}

bool is_lost(const ColumnInfo& column, const RowLayout& before, const RowLayout& after) {
  const std::pair known = number_and_type(column);
  return std::ranges::count(before.columns, known) > std::ranges::count(after.columns, known);
}

SqlError column_has_changed(const RelationInfo& object, const ColumnInfo& column) {
  return SqlError(sqlstate::kUndefinedColumn,
                  R"(column "{}" of "{}" has been dropped, or given another type)", column.name, object.name)
      .with_hint("Subscribe again.");
}

}  // namespace weir
