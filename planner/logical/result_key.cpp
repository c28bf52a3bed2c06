#include "planner/logical/result_key.h"

#include <algorithm>

#include "planner/logical/one_of.h"

namespace weir::plan {
namespace {

using UniqueKey = std::vector<ColumnId>;
using UniqueKeys = std::vector<UniqueKey>;

UniqueKeys unique_keys_of(const Node& node, const Plan& plan);

UniqueKey first_ids(const Columns& columns, size_t count) {
  UniqueKey ids;
  for (const Column& column : std::span(columns).first(count)) ids.push_back(column.id);
  return ids;
}

bool is_within(const UniqueKey& key, const ColumnSet& columns) {
  return std::ranges::all_of(key, [&](ColumnId id) { return columns.contains(id); });
}

// The keys of one node. Some may have columns that the node does not pass on.
struct KeyFinder {
  UniqueKeys below(size_t input = 0) const { return unique_keys_of(node.inputs[input], plan); }

  UniqueKeys operator()(const Scan& scan) const {
    UniqueKey key;
    for (const size_t ordinal : plan.inputs[scan.input].object->primary_key) {
      const auto place = std::ranges::find(scan.ordinals, ordinal);
      if (place == scan.ordinals.end()) return {};
      key.push_back(node.columns[place - scan.ordinals.begin()].id);
    }
    return key.empty() ? UniqueKeys() : UniqueKeys{key};
  }

  UniqueKeys operator()(const Project& project) const {
    UniqueKeys keys;
    for (const UniqueKey& key : below()) {
      UniqueKey renamed;
      for (const ColumnId id : key) {
        const auto copy = std::ranges::find_if(
            project.exprs, [&](const Expr& expr) { return expr.kind == ExprKind::Column && expr.id == id; });
        if (copy != project.exprs.end()) renamed.push_back(node.columns[copy - project.exprs.begin()].id);
      }
      if (renamed.size() == key.size()) keys.push_back(std::move(renamed));
    }
    return keys;
  }

  UniqueKeys operator()(const Aggregate& aggregate) const {
    return {first_ids(node.columns, aggregate.keys.size())};
  }

  UniqueKeys operator()(const SetOperation& operation) const {
    return operation.all ? UniqueKeys() : UniqueKeys{first_ids(node.columns, node.columns.size())};
  }

  UniqueKeys operator()(const Window& window) const {
    return window.kind == Window::Kind::Rows && window.size == 1 ? UniqueKeys{window.partition}
                                                                 : UniqueKeys();
  }

  UniqueKeys operator()(const TopN& top) const {
    UniqueKeys keys = below();
    if (top.limit == 1) keys.push_back(top.partition);
    return keys;
  }

  UniqueKeys operator()(const Over& over) const {
    UniqueKeys keys = below();
    for (size_t i = 0; i < over.calls.size(); ++i) {
      if (over.calls[i].kind != OverCall::Kind::RowNumber) continue;
      keys.push_back(over.partition);
      const bool keeps_one_row = over.top && over.top->places == 1 && over.calls.size() == 1;
      if (!keeps_one_row) keys.back().push_back(node.columns[node.columns.size() - over.calls.size() + i].id);
    }
    return keys;
  }

  UniqueKeys operator()(const Join& join) const {
    if (join.kind == Join::Kind::Full) return {};
    const UniqueKeys left = below(0);
    const UniqueKeys right = below(1);
    const auto meets_one_row = [&](const UniqueKeys& other, ColumnId JoinKey::* side) {
      ColumnSet joined;
      for (const JoinKey& key : join.keys) joined.insert(key.*side);
      return std::ranges::any_of(other, [&](const UniqueKey& key) { return is_within(key, joined); });
    };
    UniqueKeys keys;
    if (meets_one_row(right, &JoinKey::right)) keys = left;
    if (join.kind == Join::Kind::Inner && meets_one_row(left, &JoinKey::left))
      keys.insert(keys.end(), right.begin(), right.end());
    if (keys.empty() && !left.empty() && !right.empty()) {
      UniqueKey& both = keys.emplace_back(left[0]);
      both.insert(both.end(), right[0].begin(), right[0].end());
    }
    // Of two columns that are equal, it may pass on only the other.
    const ColumnSet own = ids_of(node.columns);
    for (UniqueKey& key : keys) {
      for (const JoinKey& pair : join.keys) {
        if (join.kind != Join::Kind::Inner) break;
        if (!own.contains(pair.left)) std::ranges::replace(key, pair.left, pair.right);
        if (!own.contains(pair.right)) std::ranges::replace(key, pair.right, pair.left);
      }
    }
    return keys;
  }

  template <OneOf<Filter, Sort, Limit, Hold, Expire, Net, Sample> Kind>
  UniqueKeys operator()(const Kind& /*spec*/) const {
    return below();
  }
  template <OneOf<Values, Expand, ClosingWindow, Union, ToStream, Snapshots, Retime, Pattern, Shared> Kind>
  UniqueKeys operator()(const Kind& /*spec*/) const {
    return {};
  }

  const Node& node;
  const Plan& plan;
};

// The shortest come first.
UniqueKeys unique_keys_of(const Node& node, const Plan& plan) {
  constexpr size_t kMostKeys = 8;
  if (node.properties.is_stream || node.properties.in_windows) return {};
  if (node.properties.at_most_one_row) return {UniqueKey()};
  UniqueKeys keys = std::visit(KeyFinder{node, plan}, node.operation);
  const ColumnSet own = ids_of(node.columns);
  std::erase_if(keys, [&](const UniqueKey& key) { return !is_within(key, own); });
  std::ranges::stable_sort(keys, {}, &UniqueKey::size);
  keys.resize(std::min(keys.size(), kMostKeys));
  return keys;
}

}  // namespace

std::vector<size_t> result_key(const Plan& plan) {
  const UniqueKeys keys = unique_keys_of(plan.root, plan);
  return keys.empty() ? std::vector<size_t>() : indexes_of(plan.root.columns, keys[0]);
}

}  // namespace weir::plan
