#pragma once

#include <memory>

#include "executor/operators/operator.h"
#include "planner/logical/plan.h"

namespace weir {

// For a node that has inputs and is no part of a Pipeline: those that one operator runs, from the lowest up
// to it.
std::vector<const plan::Node*> nodes_run_with(const plan::Node& top);
std::unique_ptr<Operator> make_operator(QueryContext& context, std::span<const plan::Node* const> nodes,
                                        size_t lane);

}  // namespace weir
