#include <algorithm>

#include "planner/rewrites/rewrites.h"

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

bool reads_any(const Node& node, const ColumnSet& columns) {
  return std::ranges::any_of(node.exprs(), [&](const Expr& expr) { return expr.reads_any(columns); });
}

bool reads_any(const AggregateCall& call, const ColumnSet& columns) {
  return std::ranges::any_of(call.args, [&](ColumnId arg) { return columns.contains(arg); });
}

// The same Filters and Projects, straight on the window's input. Nothing if they need the window.
std::optional<Node> without_window(Node node, const ClosingWindow& window, const ColumnSet& own) {
  if (node.as<ClosingWindow>()) return std::move(node.inputs[0]);
  if (node.as<Project>()) {
    leave_out(own, node);
  } else if (window.kind != ClosingWindow::Kind::Time) {
    // The rows that it drops still count, and keep a session open.
    return std::nullopt;
  }
  std::optional<Node> input =
      reads_any(node, own) ? std::nullopt : without_window(std::move(node.inputs[0]), window, own);
  if (!input) return std::nullopt;
  Columns columns = node.as<Filter>() ? input->columns : std::move(node.columns);
  return Node::over(std::move(*input), std::move(node.operation), std::move(columns));
}

}  // namespace

std::optional<Node> fuse_into_window(const Node& aggregate) {
  const Node* below = &aggregate.input();
  while (below->as<Project>() || below->as<Filter>()) below = &below->input();
  if (!below->as<ClosingWindow>()) return std::nullopt;
  ClosingWindow window = *below->as<ClosingWindow>();
  // Sessions that a late row joins are worked out again from their rows.
  if (window.kind == ClosingWindow::Kind::Session && window.trigger.lateness) return std::nullopt;

  const ColumnSet own = ids_of({below->columns.begin(), below->columns.begin() + ClosingWindow::kOwnColumns});
  Aggregate spec = *aggregate.as<Aggregate>();
  if (std::ranges::any_of(spec.calls, [&](const AggregateCall& call) { return reads_any(call, own); }))
    return std::nullopt;
  std::optional<Node> input = without_window(aggregate.input(), window, own);
  if (!input) return std::nullopt;
  spec.keys.erase(spec.keys.begin(), spec.keys.begin() + ClosingWindow::kOwnColumns);
  window.aggregate = std::move(spec);
  return Node::over(std::move(*input), std::move(window), aggregate.columns);
}

}  // namespace weir::plan
