#pragma once

#include "planner/logical/functions.h"
#include "planner/logical/plan.h"

// Weir 0.1 compared, hashed and sorted JSONB and all arrays by their bytes, and its synopses are laid out so.
namespace weir {

// Whether the plan compares, groups or sorts any value that has an order key.
bool uses_order_keys(const plan::Plan& plan);

void compare_by_bytes(plan::Plan& plan, const Functions& functions);

}  // namespace weir
