#include <algorithm>

#include "planner/physical/choices.h"

namespace weir::plan {
namespace {

// Whether an operand is the column, or the column widened to a type that holds its values the same way.
bool stands_for(const Expr& operand, const Column& column) {
  const bool is_widened =
      operand.kind == ExprKind::ImplicitCast && (operand.type.is_integer() || operand.type.is_string());
  const Expr& inner = is_widened ? operand.args[0] : operand;
  return inner.kind == ExprKind::Column && inner.id == column.id &&
         inner.type.layout() == operand.type.layout();
}

std::optional<Value> constant_for(const Column& column, const std::vector<Expr>& predicates) {
  for (const Expr& predicate : predicates) {
    if (!predicate.is_call("=")) continue;
    for (const size_t side : {0, 1}) {
      const Expr& other = predicate.args[1 - side];
      if (stands_for(predicate.args[side], column) && other.kind == ExprKind::Constant) return other.value;
    }
  }
  return std::nullopt;
}

std::optional<Rows> key_of(const Filter& filter, const Node& scan, const RelationInfo& table) {
  if (table.primary_key.empty()) return std::nullopt;
  const std::vector<Expr> predicates = conjuncts_of(filter.predicate);
  const std::vector<size_t>& ordinals = scan.as<Scan>()->ordinals;
  std::vector<Value> row;
  for (const ColumnInfo& column : table.columns) row.push_back(Value::null(column.type));
  for (const size_t ordinal : table.primary_key) {
    const size_t place = std::ranges::find(ordinals, ordinal) - ordinals.begin();
    const std::optional<Value> value =
        place < ordinals.size() ? constant_for(scan.columns[place], predicates) : std::nullopt;
    if (!value) return std::nullopt;
    row[ordinal] = *value;
  }
  return Rows::from_values(all_types(table), {row});
}

void visit(const Node& node, Plan& plan, std::vector<int>& scan_counts) {
  if (const auto* scan = node.as<Scan>()) ++scan_counts[scan->input];
  if (const auto* scan = node.as<Filter>() ? node.input().as<Scan>() : nullptr) {
    Input& input = plan.inputs[scan->input];
    input.key = key_of(*node.as<Filter>(), node.input(), *input.object);
  }
  for (const Node& input : node.inputs) visit(input, plan, scan_counts);
}

}  // namespace

void find_key_lookups(Plan& plan) {
  std::vector<int> scan_counts(plan.inputs.size());
  visit(plan.root, plan, scan_counts);
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    if (scan_counts[i] > 1) plan.inputs[i].key.reset();
  }
}

}  // namespace weir::plan
