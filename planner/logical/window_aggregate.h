#pragma once

#include <optional>

#include "planner/logical/plan.h"

namespace weir::plan {

// Makes one node of a closing window and the Aggregate over it, whose first keys are the window's own
// columns. Nothing if what lies between them needs the window's rows. FILL, and an EMIT that fires group by
// group, have a meaning only for such a node, so the binder asks for it.
std::optional<Node> fuse_into_window(const Node& aggregate);

// The first node, from this one down, that is no Filter, Project or Net.
const Node& past_row_wise_nodes(const Node& node);
// The number, start and end that a closing window puts before its input's columns. Other nodes have none.
Columns own_columns(const Node& window);
// Whether the node's own expressions read any of the columns.
bool reads_any(const Node& node, const ColumnSet& columns);
// The Filters and Projects over a window, put straight on the window's input. Nothing if they need the
// window.
std::optional<Node> with_window_removed(Node node, bool is_by_time, const ColumnSet& own);

}  // namespace weir::plan
