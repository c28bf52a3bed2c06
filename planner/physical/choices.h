#pragma once

#include "planner/logical/functions.h"
#include "planner/optimiser/optimiser.h"

// The steps of the physical stage, in the order in which they run. Only limit_state and fit_sketches change a
// query's result, and only where the query asks for it.
namespace weir::plan {

// Makes the nodes whose state could grow without bound drop what no row has touched for `ttl` ticks.
Node limit_state(Node root, int64_t ttl);

// Adds Net where the steps must be net. In a one-shot query, makes nodes whose steps nobody sees
// give their final result only, so that a state in passing can neither cost time nor raise an error.
Node choose_methods(Node root, bool is_one_shot, const CanFail& can_fail);

// Marks the sliding windows that need keep no rows, since only sketches read them, or since they are
// APPROXIMATE. Throws for a sketch that would have to take rows back and cannot.
void fit_sketches(Node& root);

// Marks the overlapping windows whose groups can be merged from slices of time.
void share_slices(Node& root, const Functions& functions);
// Whether the states of all a closing window's aggregate calls can be merged.
bool can_merge_calls(const ClosingWindow& window, const Functions& functions);

// The DISTINCT calls that take rows back, and whose equal values may be spelt differently.
std::vector<AggregateCall*> calls_that_need_spellings(Node& root);

// For a plan that is to be distributed. Where tables never change, a row can be looked up before its time
// window rather than after. The table's columns can then be what a plan is split by, and a closing window
// need keep no rows.
Node look_up_before_windows(Node node);

}  // namespace weir::plan
