#pragma once

#include <vector>

#include "planner/binder/binder.h"

namespace weir {

// Makes a subquery that reads the row around it into one relation: its rows for every row of `domain`, which
// has a column for each correlation, together with those columns. (Neumann and Kemper, "Unnesting Arbitrary
// Queries", 2015.)
plan::Node decorrelate(Binder& binder, plan::Node subquery, const std::vector<Correlation>& correlations,
                       const plan::Node& domain);

// IS NOT DISTINCT FROM.
plan::Expr is_same(ExpressionBuilder& build, plan::Expr a, plan::Expr b);

}  // namespace weir
