#pragma once

#include "executor/operators/reports.h"
#include "planner/logical/plan.h"

namespace weir {

// Works out what becomes of a row that fails in each node. In a one-shot query it fails the statement.
ErrorRoutes error_routes(const plan::Plan& plan);

}  // namespace weir
