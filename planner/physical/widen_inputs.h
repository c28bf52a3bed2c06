#pragma once

#include <memory>
#include <vector>

#include "planner/logical/functions.h"
#include "planner/logical/plan.h"

namespace weir::plan {

// Whether rows have failed in a running query. One whose arithmetic overflowed was never added to the query's
// state, and so must not be taken back from it because the wider arithmetic succeeds.
enum class FailedRows : uint8_t { Unknown, None, Some };

// The plan of a running query, after ALTER COLUMN TYPE has widened columns of its inputs. `inputs` has the
// present form of each of Plan::inputs, whose columns are matched by their numbers. The new plan reads the
// wider types, and its operators keep their ids and can restore what the old plan's have saved. Its result's
// types may be wider too. Throws 2BP01, with the reason, if the saved state cannot follow.
Plan widen_inputs(const Plan& plan, const std::vector<std::shared_ptr<const RelationInfo>>& inputs,
                  Functions& functions, FailedRows failed_rows = FailedRows::Unknown);

}  // namespace weir::plan
