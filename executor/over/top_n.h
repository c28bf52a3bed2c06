#pragma once

#include <vector>

#include "executor/operators/operator.h"
#include "executor/over/sorted_partitions.h"
#include "planner/logical/plan.h"

namespace weir {

// The rows at a range of places in each partition's order. Ties break by the remaining columns.
//
// Emits: the rows that leave and enter that range.
// Keeps: all rows if its input retracts; if not, only those up to the end of the range. Over closing
//        windows, for one round.
class TopN final : public BatchOperator {
 public:
  TopN(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"ranking", &partitions_}}; }
  StateTables tables() override { return {partitions_.table()}; }

 private:
  void consume(Batch batch) override;
  void note_added(const RankTree& rows, SortedPartitions::Change added, StepIndex step);
  void note_removed(const RankTree& rows, SortedPartitions::Change removed, StepIndex step);
  void forget(Slot partition, StepIndex step);

  bool in_windows_;
  // The range is [first_, end_).
  size_t first_;
  size_t end_;
  SortedPartitions partitions_;
  Changes changes_;
};

}  // namespace weir
