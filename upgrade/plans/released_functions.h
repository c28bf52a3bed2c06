#pragma once

#include "planner/logical/expression.h"

namespace weir::format1 {

// Whether Weir 0.1 held that some row can make the expression, or a part of it, raise an error. That decided
// how far a predicate moved, and so which rows and columns operators kept.
bool could_fail(const plan::Expr& expr);

}  // namespace weir::format1
