#pragma once

#include "planner/logical/plan.h"

namespace weir {

// Makes one subplan of the uses of a WITH query. Each use is bound by itself, since what reads it can change
// it: a reader may need its rows' order, or be a correlated subquery. Only uses that came out alike are
// shared.
plan::Node share_subplans(plan::Node root);

}  // namespace weir
