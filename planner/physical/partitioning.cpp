#include "planner/physical/partitioning.h"

#include <algorithm>

namespace weir::plan {
namespace {

std::vector<ColumnId> key_of_window(const ClosingWindow& window) {
  // These count or fill in for a whole window, whichever groups it has.
  if (window.trigger.fires_again() || window.fill || window.ttl) return {};
  if (window.kind != ClosingWindow::Kind::Time) return window.partition;
  return window.aggregate ? window.aggregate->keys : std::vector<ColumnId>();
}

std::vector<ColumnId> key_of_only_input(const Node& node) {
  if (const auto* aggregate = node.as<Aggregate>()) return aggregate->keys;
  if (const auto* window = node.as<Window>()) return window->partition;
  if (const auto* window = node.as<ClosingWindow>()) return key_of_window(*window);
  if (const auto* top = node.as<TopN>()) return top->partition;
  if (const auto* over = node.as<Over>()) return over->partition;
  if (const auto* expire = node.as<Expire>()) return expire->keys;
  std::vector<ColumnId> all;
  if (node.as<SetOperation>() || node.as<Net>()) {
    for (size_t c = 0; c < node.columns.size(); ++c) all.push_back(node.input().columns[c].id);
  }
  return all;
}

}  // namespace

std::vector<std::vector<ColumnId>> independent_keys(const Node& node) {
  std::vector<std::vector<ColumnId>> keys(node.inputs.size());
  if (const auto* join = node.as<Join>()) {
    // A row that is out of order stays for as long as those before it, whatever their keys.
    if (join->interval_is_ttl) return {};
    for (const JoinKey& key : join->keys) {
      keys[0].push_back(key.left);
      keys[1].push_back(key.right);
    }
  } else if (const auto* pattern = node.as<Pattern>()) {
    keys = pattern->partition;
  } else if (node.inputs.size() == 1) {
    keys[0] = key_of_only_input(node);
  }
  return keys.empty() || keys[0].empty() ? decltype(keys)() : keys;
}

bool needs_input_order(const Node& node, bool order_is_needed) {
  const auto sees_order = [](const AggregateCall& call) {
    return call.function && call.function->order_matters;
  };
  const auto* window = node.as<ClosingWindow>();
  const Aggregate* aggregate = window && window->aggregate ? &*window->aggregate : node.as<Aggregate>();
  if (node.as<Limit>() || (aggregate && std::ranges::any_of(aggregate->calls, sees_order))) return true;
  return order_is_needed && !node.as<Sort>() && !node.properties.at_most_one_row;
}

Partitioning::Partitioning(const std::vector<ColumnId>& key) {
  for (const ColumnId column : key) key_.push_back({column});
}

bool Partitioning::keeps_together(const std::vector<ColumnId>& columns) const {
  return !key_.empty() && std::ranges::all_of(key_, [&](const ColumnSet& names) {
    return std::ranges::any_of(columns, [&](ColumnId column) { return names.contains(column); });
  });
}

std::vector<size_t> Partitioning::places_in(const std::vector<ColumnId>& columns) const {
  std::vector<size_t> places;
  for (const ColumnSet& names : key_) {
    const auto found = std::ranges::find_if(columns, [&](ColumnId column) { return names.contains(column); });
    WEIR_ASSERT(found != columns.end());
    places.push_back(found - columns.begin());
  }
  return places;
}

Partitioning Partitioning::above(const Node& node) const {
  Partitioning result = *this;
  const auto rename = [&](const std::vector<ColumnId>& keys, size_t first) {
    for (size_t k = 0; k < keys.size(); ++k) result.add_alias(keys[k], node.columns[first + k].id);
  };
  if (const auto* join = node.as<Join>()) {
    // The NULLs that stand for a missing partner come out of every copy.
    if (join->kind == Join::Kind::Full) return {};
    for (const JoinKey& key : join->keys) {
      if (join->kind == Join::Kind::Inner) result.add_alias(key.left, key.right);
    }
  } else if (const auto* project = node.as<Project>()) {
    for (size_t c = 0; c < node.columns.size(); ++c) {
      const Expr& expr = project->exprs[c];
      if (expr.kind == ExprKind::Column) {
        result.add_alias(expr.id, node.columns[c].id);
      } else {
        for (ColumnSet& names : result.key_) names.erase(node.columns[c].id);
      }
    }
  } else if (const auto* aggregate = node.as<Aggregate>()) {
    rename(aggregate->keys, 0);
  } else if (const auto* window = node.as<ClosingWindow>(); window && window->aggregate) {
    rename(window->aggregate->keys, ClosingWindow::kOwnColumns);
  } else if (node.as<Pattern>()) {
    return {};
  }
  return result;
}

void Partitioning::add_alias(ColumnId column, ColumnId alias) {
  for (ColumnSet& names : key_) {
    if (names.contains(column)) names.insert(alias);
  }
}

}  // namespace weir::plan
