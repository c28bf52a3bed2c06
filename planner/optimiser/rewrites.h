#pragma once

#include "planner/logical/plan.h"

// Rewrites of a bound plan, in the order in which they run. Only limit_state and fit_sketches change its
// result.
namespace weir::plan {

// An Aggregate whose first keys are a closing window's own columns, as a window that keeps no rows.
// Nothing if what lies between them needs the rows. The binder calls it, and so knows which it has.
std::optional<Node> fuse_into_window(const Node& aggregate);

// Moves each predicate as near to its scan as it can go, and makes a join's equalities its keys.
Node push_filters_down(Node root, ColumnMaker& columns);

// Drops every column that nothing above needs, so that a scan reads, and a synopsis keeps, no more.
Node prune_columns(Node root);

// Makes the nodes whose state could grow without bound drop what no row has touched for `ttl` ticks.
Node limit_state(Node root, int64_t ttl);

// Adds Net where the steps must be net. In a one-shot query, makes nodes whose steps nobody sees
// give their final result only, so that a state in passing can neither cost time nor raise an error.
Node choose_methods(Node root, bool is_one_shot);

// Marks the sliding windows that need keep no rows, since only sketches read them, or since they are
// APPROXIMATE. Throws for a sketch that would have to take rows back and cannot.
void fit_sketches(Node& root);

// The DISTINCT calls that take rows back, and whose equal values may be spelt differently.
std::vector<AggregateCall*> calls_that_need_spellings(Node& root);

// Finds the tables of which a one-shot query reads one row at most, by a constant primary key.
void find_key_lookups(Plan& plan);

// Where tables never change, a row can be looked up before its time window rather than after. The table's
// columns can then be what a plan is split by, and a closing window need keep no rows.
Node look_up_before_windows(Node node);

}  // namespace weir::plan
