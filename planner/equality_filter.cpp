#include "planner/equality_filter.h"

#include <algorithm>

namespace weir::plan {
namespace {

bool heeds_every_step(const Node& node) {
  const auto* hold = node.as<Hold>();
  const auto* window = node.as<ClosingWindow>();
  return node.inputs.size() > 1 || node.as<Retime>() || (hold && hold->counts_rows) ||
         (window && window->fill);
}

// The column that an expression is, perhaps as a wider type with the same values.
const Expr* column_in(const Expr& expr) {
  if (expr.kind == ExprKind::Column) return &expr;
  if (expr.kind != ExprKind::ImplicitCast || expr.can_fail()) return nullptr;
  const Type from = expr.args[0].type;
  const bool keeps_values =
      (from.is_integer() && expr.type.is_integer()) || (from.is_string() && expr.type.is_string());
  return keeps_values ? column_in(expr.args[0]) : nullptr;
}

std::optional<EqualityFilter> as_equality(const Expr& test, const Node& scan) {
  if (!test.is_call("=") || test.args[0].type.layout() != test.args[1].type.layout()) return std::nullopt;
  for (const size_t side : {0, 1}) {
    const Expr* column = column_in(test.args[side]);
    const Expr& other = test.args[1 - side];
    const bool is_comparable =
        other.type.id == test.args[side].type.id || other.type.is_integer() || other.type.is_string();
    if (column && is_comparable && other.kind == ExprKind::Constant && !other.value.is_null())
      return EqualityFilter{scan.as<Scan>()->ordinals[index_of(scan.columns, column->id)], other.value};
  }
  return std::nullopt;
}

}  // namespace

std::optional<EqualityFilter> find_equality_filter(const Plan& plan) {
  if (plan.inputs.size() != 1 || plan.root.any(heeds_every_step)) return std::nullopt;
  const ObjectInfo& stream = *plan.inputs[0].object;
  // On event time, an ordered query counts every late row, and any row may be the one that a window slides
  // by.
  if (!stream.is_stream || !stream.is_base() || (plan.is_ordered && stream.time_column)) return std::nullopt;

  const Node* filter = nullptr;
  const Node* scan = &plan.root;
  for (; !scan->inputs.empty(); scan = &scan->input()) {
    const auto* window = scan->as<Window>();
    if (!window || window->kind != Window::Kind::Unbounded) filter = scan;
  }
  if (!filter || !filter->as<Filter>() || !scan->as<Scan>()) return std::nullopt;

  const Expr& predicate = filter->as<Filter>()->predicate;
  for (const Expr& test : conjuncts_of(predicate)) {
    if (std::optional<EqualityFilter> found = as_equality(test, *scan)) {
      found->needs_nulls = predicate.can_fail();
      return found;
    }
    if (test.can_fail()) break;
  }
  return std::nullopt;
}

}  // namespace weir::plan
