#pragma once

#include <memory>

#include "executor/operators/operator.h"
#include "planner/plan.h"

namespace weir {

// The operator for a node that has inputs and is no part of a Pipeline.
std::unique_ptr<Operator> make_operator(QueryContext& context, const plan::Node& node, size_t lane);

}  // namespace weir
