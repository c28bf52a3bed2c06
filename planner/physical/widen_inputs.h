#pragma once

#include <memory>
#include <vector>

#include "planner/logical/functions.h"
#include "planner/logical/plan.h"

namespace weir::plan {

// The plan of a running query, after ALTER COLUMN TYPE has widened columns of its inputs. `inputs` has the
// present form of each of Plan::inputs, whose columns are matched by their numbers. The new plan reads the
// wider types, and its operators keep their ids and can restore what the old plan's have saved. Its result's
// types may be wider too. Throws 2BP01, with the reason, if the saved state cannot follow.
Plan widen_inputs(const Plan& plan, const std::vector<std::shared_ptr<const RelationInfo>>& inputs,
                  Functions& functions);

}  // namespace weir::plan
