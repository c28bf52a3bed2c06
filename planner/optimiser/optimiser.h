#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "planner/logical/logical_plan.h"

namespace weir::plan {

// Whether some row can make the expression, or a part of it, raise an error.
using CanFail = std::function<bool(const Expr&)>;

// What the passes share, besides the Properties of each node, which they all keep up to date.
struct Analysis {
  ColumnMaker& columns;
  CanFail can_fail;
};

// A rewrite that changes no result, whichever passes have run before it.
struct Pass {
  std::string_view name;
  Node (*run)(Node root, Analysis& analysis);
  // The part of its work on which a query's meaning depends, if any. It is done last where the pass is off.
  Node (*run_when_off)(Node root, Analysis& analysis) = nullptr;
};

struct Optimiser {
  // Every pass, in the order that gives the best plans.
  static Optimiser standard();
  // Takes names with commas between them, or "all", or "none". Throws 22023 for any other.
  static Optimiser named(std::string_view names);

  std::vector<Pass> passes;
  CanFail can_fail = &Expr::can_fail;
};

// Gives a tree: each use of a shared subplan is rewritten for what its own readers need.
LogicalPlan optimise(LogicalPlan plan, const Optimiser& optimiser);

}  // namespace weir::plan
