#pragma once

#include "executor/operators/operator.h"
#include "executor/windows/partition_queues.h"
#include "planner/logical/plan.h"

namespace weir {

// Holds the last n rows of each partition.
//
// Emits: each row in its step, and its removal in the step of the row that pushes it out.
// Keeps: copies of those rows, until it is told to forget their partition.
// Sheds: the oldest rows of a partition, past the number that is conceded.
// Order: several rows of one step enter sorted by their columns.
class PartitionedWindow final : public RoundOperator {
 public:
  PartitionedWindow(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"window store", &store_}}; }
  StateTables tables() override { return {store_.table()}; }
  Slack slack() const override { return {.window_rows = store_.longest()}; }

 private:
  void consume(Batch round) override;
  Changes slide(const Batch& round);
  void take_concession(Changes& changes);

  plan::Window window_;
  int64_t size_;  // as conceded
  bool one_row_a_step_;
  PartitionQueues store_;
};

}  // namespace weir
