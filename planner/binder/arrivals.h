#pragma once

#include "planner/binder/binder.h"

namespace weir {

// The stream of what makes a Siddhi query emit: each row of its stream, each match of its pattern, or each
// new pair of its join. A row's leaving a window is not in it.
Bound bind_arrivals(Binder& binder, const ast::FromItem& item, const Block& block);

// Throws unless the SQL reading of the item holds the rows that Siddhi aggregates.
void check_can_aggregate(const ast::FromItem& item, const plan::Node& contents);

}  // namespace weir
