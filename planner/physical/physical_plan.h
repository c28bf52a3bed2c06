#pragma once

#include "planner/logical/functions.h"
#include "planner/optimiser/optimiser.h"

namespace weir::plan {

// The last stage of planning. It takes what the optimiser gives, chooses how each node runs, adds the
// operators that those choices need, and numbers them all. It also works out what the query reads, and how
// its time moves.
Plan physical_plan(LogicalPlan logical, const CanFail& can_fail, const Functions& functions);

}  // namespace weir::plan
