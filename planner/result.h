#pragma once

#include "planner/logical/plan.h"

namespace weir {

// The derived stream, view or sink that `create` defines with this plan, less its id.
ObjectInfo describe_result(const ast::Create& create, const plan::Plan& plan);

}  // namespace weir
