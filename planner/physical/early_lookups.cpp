#include <algorithm>

#include "planner/logical/window_aggregate.h"
#include "planner/physical/choices.h"
#include "planner/physical/shard_keys.h"

namespace weir::plan {
namespace {

// Whether time alone decides when a row is in the window.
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

Node look_up_before_windows(Node node) {
  for (Node& input : node.inputs) input = look_up_before_windows(std::move(input));
  node.derive_properties();
  std::optional<Node> better;
  if (node.as<Join>()) better = joined_before_window(node);
  if (groups_rows_of_each_window(node)) better = fuse_into_window(node);
  return better ? std::move(*better) : std::move(node);
}

}  // namespace weir::plan
