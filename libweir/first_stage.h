#pragma once

#include "executor/aggregates/accumulators.h"
#include "libweir/parcel.h"
#include "planner/logical/plan.h"

namespace weir::embedded {

// Aggregates rows where they are read, for a time window that has no key. Time is cut into slices wherever a
// window starts or ends.
//
// Emits: for the rows of a parcel that share a slice, their calls' states and their number, in place of
//        the last.
// Keeps: nothing between parcels.
// Late:  rows that came behind the watermark are kept apart by its slice, so that those of a group all
//        find the same windows closed.
class FirstStage {
 public:
  // Takes a ClosingWindow node.
  explicit FirstStage(const plan::Node& window);

  FeederBatch aggregate(const FeederBatch& input, int64_t watermark_delay);

 private:
  int64_t slice_of(Time time) const;

  int64_t width_;
  int64_t shift_;
  Accumulators accumulators_;
};

}  // namespace weir::embedded
