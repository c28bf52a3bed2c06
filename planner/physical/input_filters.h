#pragma once

#include <optional>

#include "common/columns/timeline.h"
#include "planner/logical/plan.h"

// What a query's filters say about which of its input it needs to be given.
namespace weir::plan {

// A query's only input is a stream, of whose rows it needs just those with one value in one column.
struct EqualityFilter {
  size_t ordinal = 0;
  Value value;
  bool needs_nulls = false;  // the rest of its filter is tried on those, and may raise an error
};

// Nothing unless the query's result would be the same without the other rows' steps, so long as it is told
// how far time has come.
std::optional<EqualityFilter> find_equality_filter(const Plan& plan);

// The times, both included, outside which the query needs nothing of a stream's history.
struct HistoryBounds {
  Time earliest = kNoTime;
  Time latest = kEndOfTime;
};

HistoryBounds find_history_bounds(const Plan& plan, size_t input);

}  // namespace weir::plan
