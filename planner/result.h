#pragma once

#include "planner/logical/plan.h"

namespace weir {

// The columns of what `create` makes from this plan, with no numbers yet. Throws if their names will not do.
std::vector<ColumnInfo> result_columns(const ast::Create& create, const plan::Plan& plan);
// Gives an object's columns the plan's types, and notes how its rows relate to time.
void take_result(RelationInfo& info, const plan::Plan& plan);
// The derived stream, view or sink that `create` defines with this plan, less its place in a catalog.
ObjectInfo describe_result(const ast::Create& create, const plan::Plan& plan);

}  // namespace weir
