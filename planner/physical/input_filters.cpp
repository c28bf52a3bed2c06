#include "planner/physical/input_filters.h"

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
      return EqualityFilter{scan.as<Scan>()->ordinals[index_of(scan.columns, column->id)],
                            {other.type.id, other.value.data}};
  }
  return std::nullopt;
}

// Each scan of the input, with the filter that all its rows pass next, or null.
void find_scans(const Node& node, const Node* above, size_t input,
                std::vector<std::pair<const Node*, const Filter*>>& scans) {
  if (const auto* scan = node.as<Scan>(); scan && scan->input == input)
    scans.emplace_back(&node, above ? above->as<Filter>() : nullptr);
  const auto* window = node.as<Window>();
  for (const Node& below : node.inputs)
    find_scans(below, window && window->kind == Window::Kind::Unbounded ? above : &node, input, scans);
}

void narrow(HistoryBounds& bounds, const Expr& test, const Scan& scan) {
  const bool is_less = test.is_call("<") || test.is_call("<=");
  const bool is_greater = test.is_call(">") || test.is_call(">=");
  if (!is_less && !is_greater && !test.is_call("=")) return;
  for (const size_t side : {0, 1}) {
    const Expr& operand = test.args[side];
    const Expr& other = test.args[1 - side];
    // A TIMESTAMP that is compared with a TIMESTAMPTZ is within a day of it, in any zone.
    const bool changes_zone = operand.kind == ExprKind::ImplicitCast && operand.type.is_timestamp();
    const Expr& column = changes_zone ? operand.args[0] : operand;
    const auto offset = scan.time_offsets.find(column.id);
    const bool is_time = column.kind == ExprKind::StepTime ||
                         (column.kind == ExprKind::Column && offset != scan.time_offsets.end());
    const bool is_comparable =
        other.type.id == operand.type.id || (other.type.is_integer() && operand.type.is_integer());
    if (!is_time || !is_comparable || other.kind != ExprKind::Constant || other.value.is_null()) continue;
    const int64_t margin = changes_zone ? kMicrosPerDay : 0;
    const Time time = other.value.as<int64_t>();
    if (!(side == 0 ? is_less : is_greater))
      bounds.earliest = std::max(bounds.earliest, saturating_add(time, -margin));
    if (!(side == 0 ? is_greater : is_less))
      bounds.latest = std::min(bounds.latest, saturating_add(time, margin));
  }
}

}  // namespace

HistoryBounds find_history_bounds(const Plan& plan, size_t input) {
  const bool ignores_time = plan.is_one_shot && !plan.uses_time;
  const bool heeds_only_rows =
      plan.inputs.size() == 1 && !plan.is_ordered && !plan.root.any(heeds_every_step);
  if (!plan.inputs[input].object->is_base() || !(ignores_time || heeds_only_rows)) return {};
  std::vector<std::pair<const Node*, const Filter*>> scans;
  find_scans(plan.root, nullptr, input, scans);
  if (scans.size() != 1 || !scans[0].second) return {};

  HistoryBounds bounds;
  for (const Expr& test : conjuncts_of(scans[0].second->predicate)) {
    narrow(bounds, test, *scans[0].first->as<Scan>());
    if (test.can_fail()) break;
  }
  // The newest row says where time stops.
  if (!ignores_time) bounds.latest = kEndOfTime;
  return bounds;
}

std::optional<EqualityFilter> find_equality_filter(const Plan& plan) {
  if (plan.inputs.size() != 1 || plan.root.any(heeds_every_step)) return std::nullopt;
  const RelationInfo& stream = *plan.inputs[0].object;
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
      // The place of arrival_time changes when a column is added.
      if (stream.columns[found->ordinal].hidden) return std::nullopt;
      found->needs_nulls = predicate.can_fail();
      return found;
    }
    if (test.can_fail()) break;
  }
  return std::nullopt;
}

}  // namespace weir::plan
