#pragma once

#include <optional>
#include <vector>

#include "planner/logical/functions.h"
#include "planner/logical/plan.h"

// Weir 0.1 compared, hashed and sorted all values by their bytes. Those that have an order key today, such as
// JSONB, may compare otherwise.
namespace weir::format1 {

// Whether one of the node's own expressions compares values that have an order key.
bool has_changed_expressions(const plan::Node& node);
// A node that compares as this one did then, since its operator takes the columns that it compares as TEXT.
// Nothing if today's functions cannot do that.
std::optional<plan::Node> comparing_by_bytes(plan::Node node, const Functions& functions);

// The columns of a node's inputs that have an order key, and that its operator compares.
struct ComparedColumns {
  bool empty() const { return grouped.empty() && sorted.empty(); }

  plan::ColumnSet grouped;
  plan::ColumnSet sorted;
};

ComparedColumns compared_columns(const plan::Node& node);

// Whether some of the values are equal today and were not then.
bool have_become_equal(const std::vector<ColumnPtr>& columns);
// The same, or whether some have changed their order.
bool have_changed_order(const std::vector<ColumnPtr>& columns);

}  // namespace weir::format1
