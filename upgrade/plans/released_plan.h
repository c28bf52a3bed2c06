#pragma once

#include "planner/planner.h"

namespace weir::format1 {

// Weir 0.1 did not limit expressions once views and functions were put in place. Call this on the context in
// which a stored definition is planned by today's rules.
void lift_expansion_limits(PlanContext& context);

// The plan that Weir 0.1 made of a derived stream, materialized view or sink, with ids on its nodes. It has
// the same inputs, in the same order, as today's plan, though it may need other columns of them. It serves to
// read that version's state, and is never stored.
plan::Plan released_plan(const PlanContext& context, const ast::Create& create, OptionReader& options);

}  // namespace weir::format1
