#pragma once

#include <set>

#include "planner/logical/plan.h"

namespace weir {

// The nodes in which a row fails because of what a table holds. Such a row is taken back when the table is
// mended, which a stream's row never is.
std::set<const plan::Node*> nodes_with_table_errors(const plan::Plan& plan);

}  // namespace weir
