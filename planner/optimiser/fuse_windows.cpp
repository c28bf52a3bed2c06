#include <algorithm>

#include "planner/optimiser/rewrites.h"
#include "planner/physical/shard_keys.h"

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

const Node& past_row_wise_nodes(const Node& node) {
  const bool is_row_wise = node.as<Filter>() || node.as<Project>() || node.as<Net>();
  return is_row_wise ? past_row_wise_nodes(node.input()) : node;
}

Columns own_columns(const Node& window) {
  if (!window.as<ClosingWindow>()) return {};
  return {window.columns.begin(), window.columns.begin() + ClosingWindow::kOwnColumns};
}

// The same Filters and Projects, straight on the window's input. Nothing if they need the window.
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

// Whether time alone decides when a row is in it.
bool is_plain_time_window(const Node& node) {
  if (const auto* window = node.as<Window>()) {
    return (window->kind == Window::Kind::Range || window->kind == Window::Kind::Unbounded) &&
           window->partition.empty();
  }
  const auto* window = node.as<ClosingWindow>();
  return window && window->kind == ClosingWindow::Kind::Time && window->partition.empty() &&
         !window->aggregate && !window->fill && !window->trigger.fires_again();
}

// A join of a time window with fixed rows, as that window over a look-up.
std::optional<Node> joined_before_window(Node node) {
  Join& join = *node.as<Join>();
  if (join.kind == Join::Kind::Inner && is_fixed(node.input())) {
    std::swap(node.inputs[0], node.inputs[1]);
    for (JoinKey& key : join.keys) std::swap(key.left, key.right);
  }
  const Node& window = past_row_wise_nodes(node.input());
  if (join.kind == Join::Kind::Full || !is_fixed(node.inputs[1])) return std::nullopt;
  if (!is_plain_time_window(window) || !is_stateless(window.input())) return std::nullopt;
  for (const Node* above = &node; above != &window; above = &above->input()) {
    if (!std::ranges::all_of(above->exprs(), &Expr::is_pure)) return std::nullopt;
  }

  Columns columns = own_columns(window);
  const ColumnSet own = ids_of(columns);
  const auto reads_own = [&](const JoinKey& key) { return own.contains(key.left); };
  std::optional<Node> rows = with_window_removed(node.input(), true, own);
  if (!rows || reads_any(node, own) || std::ranges::any_of(join.keys, reads_own)) return std::nullopt;

  join.method = Join::Method::LookUp;
  Columns joined = node.columns;
  std::erase_if(joined, [&](const Column& column) { return own.contains(column.id); });
  columns.insert(columns.end(), joined.begin(), joined.end());
  Node look_up = Node::make(join, {std::move(*rows), node.inputs[1]}, std::move(joined));
  return select(Node::over(std::move(look_up), window.operation, std::move(columns)), node.columns);
}

bool groups_rows_of_each_window(const Node& node) {
  const auto* aggregate = node.as<Aggregate>();
  if (!aggregate || aggregate->keys.size() < ClosingWindow::kOwnColumns) return false;
  const Node& window = past_row_wise_nodes(node.input());
  return is_plain_time_window(window) &&
         std::ranges::equal(std::span(aggregate->keys).first(ClosingWindow::kOwnColumns), own_columns(window),
                            {}, {}, &Column::id);
}

}  // namespace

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

Node look_up_before_windows(Node node) {
  for (Node& input : node.inputs) input = look_up_before_windows(std::move(input));
  node.derive_properties();
  std::optional<Node> better;
  if (node.as<Join>()) better = joined_before_window(node);
  if (groups_rows_of_each_window(node)) better = fuse_into_window(node);
  return better ? std::move(*better) : std::move(node);
}

}  // namespace weir::plan
