#pragma once

#include "executor/aggregates/accumulators.h"
#include "libweir/runtime/parcel.h"
#include "planner/logical/plan.h"

namespace weir::embedded {

// Aggregates rows where they are read, for a time window that has no key. Time is cut into slices wherever a
// window starts or ends.
//
// Emits: for each slice of a parcel, one row with the aggregates' states and a row count, in place of
//        the slice's last row.
// Keeps: nothing between parcels.
// Late:  rows behind the watermark are also grouped by the watermark's slice, so that all rows of a group
//        find the same windows closed.
class FirstStage {
 public:
  // `window` is a ClosingWindow node.
  explicit FirstStage(const plan::Node& window);

  FeederBatch aggregate(const FeederBatch& input, int64_t watermark_delay);

 private:
  int64_t slice_of(Time time) const;

  int64_t width_;
  int64_t shift_;
  Accumulators accumulators_;
};

}  // namespace weir::embedded
