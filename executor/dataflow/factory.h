#pragma once

#include <memory>

#include "executor/operators/operator.h"
#include "planner/logical/plan.h"

namespace weir {

// The nodes that one operator runs, from the lowest up to `top`, which has inputs and is no part of a
// Pipeline.
std::vector<const plan::Node*> nodes_run_with(const plan::Node& top);
// The operator for what nodes_run_with has given.
std::unique_ptr<Operator> make_operator(QueryContext& context, std::span<const plan::Node* const> nodes,
                                        size_t lane);

}  // namespace weir
