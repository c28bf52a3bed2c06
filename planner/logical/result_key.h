#pragma once

#include "planner/logical/plan.h"

namespace weir::plan {

// The places of the fewest columns that are known to tell the rows of a relation apart after every step.
// Empty for a stream, if no key is known, and if there is one row at most.
std::vector<size_t> result_key(const Plan& plan);

}  // namespace weir::plan
