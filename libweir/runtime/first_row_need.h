#pragma once

#include <optional>
#include <vector>

#include "common/columns/timeline.h"
#include "planner/logical/plan.h"

namespace weir::embedded {

// Every time that is `phase` past a multiple of `period`.
struct PeriodicTimes {
  bool operator==(const PeriodicTimes&) const = default;
  Time first_from(Time time) const;

  int64_t period = 1;
  int64_t phase = 0;
};

// What falls due at a time t, such as a row's leaving a RANGE window, is part of the step of the first row
// at t. That row may be in another shard, or be filtered out. If a plan has this need, a shard must have that
// step all the same, at each time at which it has a row.
struct FirstRowNeed {
  // The times at which a shard may act after the last row, as when a window closes. It needs the step at
  // these even if it has no row.
  std::vector<PeriodicTimes> also_at;
};

// `body` is the part of a keyed plan that runs in the shards. Nothing if no step can change its result.
std::optional<FirstRowNeed> first_row_need(const plan::Plan& body);

}  // namespace weir::embedded
