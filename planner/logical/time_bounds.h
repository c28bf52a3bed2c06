#pragma once

#include <optional>
#include <vector>

#include "planner/logical/plan.h"

// Which columns follow a stream's time, and what a join's conditions say about its inputs' times.
namespace weir::plan {

// For a node that gives a stream, from its inputs' properties.
TimeOffsets derive_time_offsets(const Node& node);

// The expression's value less the time of the node's row, if that is known.
std::optional<TickRange> time_offset_of(const Expr& expr, const Node& node);

// As Join::interval, if both inputs are streams and the conditions bound the difference both ways.
std::optional<TickRange> find_interval(const std::vector<Expr>& conditions, const Node& left,
                                       const Node& right);

}  // namespace weir::plan
