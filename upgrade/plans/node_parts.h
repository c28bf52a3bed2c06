#pragma once

#include <algorithm>

#include "planner/logical/plan.h"

// Visitors for the parts of one plan node, which may be const or not.
namespace weir::format1 {

// Null unless the node is an Aggregate, or a closing window that has one.
auto* aggregate_of(auto& node) {
  auto* window = node.template as<plan::ClosingWindow>();
  return window && window->aggregate ? &*window->aggregate : node.template as<plan::Aggregate>();
}

// Leaves out window functions that are no aggregates.
void for_each_call(auto& node, const auto& visit) {
  if (auto* aggregate = aggregate_of(node)) std::ranges::for_each(aggregate->calls, visit);
  auto* over = node.template as<plan::Over>();
  if (!over) return;
  for (auto& call : over->calls) {
    if (call.kind == plan::OverCall::Kind::Aggregate) visit(call.call);
  }
}

// Inputs come before the nodes that read them.
template <class Visit>
void for_each_node(const plan::Node& node, const Visit& visit) {
  for (const plan::Node& input : node.inputs) for_each_node(input, visit);
  visit(node);
}

}  // namespace weir::format1
