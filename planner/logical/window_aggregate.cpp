#include "planner/logical/window_aggregate.h"

#include <algorithm>

namespace weir::plan {
namespace {

// Makes a Project pass on none of `own`.
void leave_out(const ColumnSet& own, Node& node) {
  std::vector<Expr>& exprs = node.as<Project>()->exprs;
  for (size_t c = exprs.size(); c-- > 0;) {
    if (!own.contains(node.columns[c].id)) continue;
    exprs.erase(exprs.begin() + static_cast<ptrdiff_t>(c));
    node.columns.erase(node.columns.begin() + static_cast<ptrdiff_t>(c));
  }
}

bool reads_any(const AggregateCall& call, const ColumnSet& columns) {
  return std::ranges::any_of(call.args, [&](ColumnId arg) { return columns.contains(arg); });
}

}  // namespace

bool reads_any(const Node& node, const ColumnSet& columns) {
  return std::ranges::any_of(node.exprs(), [&](const Expr& expr) { return expr.reads_any(columns); });
}

const Node& past_row_wise_nodes(const Node& node) {
  const bool is_row_wise = node.as<Filter>() || node.as<Project>() || node.as<Net>();
  return is_row_wise ? past_row_wise_nodes(node.input()) : node;
}

Columns own_columns(const Node& window) {
  if (!window.as<ClosingWindow>()) return {};
  return {window.columns.begin(), window.columns.begin() + ClosingWindow::kOwnColumns};
}

std::optional<Node> with_window_removed(Node node, bool is_by_time, const ColumnSet& own) {
  if (node.as<ClosingWindow>() || node.as<Window>()) return std::move(node.inputs[0]);
  if (node.as<Net>()) return with_window_removed(std::move(node.inputs[0]), is_by_time, own);
  if (node.as<Project>()) {
    leave_out(own, node);
  } else if (!is_by_time) {
    // The rows that it drops still count, and keep a session open.
    return std::nullopt;
  }
  std::optional<Node> input =
      reads_any(node, own) ? std::nullopt : with_window_removed(std::move(node.inputs[0]), is_by_time, own);
  if (!input) return std::nullopt;
  Columns columns = node.as<Filter>() ? input->columns : std::move(node.columns);
  return Node::over(std::move(*input), std::move(node.operation), std::move(columns));
}

std::optional<Node> fuse_into_window(const Node& aggregate) {
  const Node& below = past_row_wise_nodes(aggregate.input());
  if (!below.as<ClosingWindow>()) return std::nullopt;
  ClosingWindow window = *below.as<ClosingWindow>();
  // Sessions that a late row joins are worked out again from their rows.
  if (window.kind == ClosingWindow::Kind::Session && window.trigger.lateness) return std::nullopt;

  const ColumnSet own = ids_of(own_columns(below));
  Aggregate spec = *aggregate.as<Aggregate>();
  if (std::ranges::any_of(spec.calls, [&](const AggregateCall& call) { return reads_any(call, own); }))
    return std::nullopt;
  std::optional<Node> input =
      with_window_removed(aggregate.input(), window.kind == ClosingWindow::Kind::Time, own);
  if (!input) return std::nullopt;
  spec.keys.erase(spec.keys.begin(), spec.keys.begin() + ClosingWindow::kOwnColumns);
  window.aggregate = std::move(spec);
  return Node::over(std::move(*input), std::move(window), aggregate.columns);
}

}  // namespace weir::plan
