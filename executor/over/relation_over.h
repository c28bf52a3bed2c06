#pragma once

#include <optional>
#include <vector>

#include "executor/operators/operator.h"
#include "executor/over/frames.h"
#include "executor/over/sorted_partitions.h"

namespace weir {

// Window functions over a relation. Ties break by the remaining columns.
//
// Emits:  the net change to each partition that a step touches, which it works out again. So a step
//         takes time in proportion to the partition, or to the places that a ranking is cut to.
// Keeps:  the relation; of a ranking whose input only grows, just those places.
// Errors: a row for which a value cannot be given, such as an overflowed sum, is reported and left out.
class RelationOver final : public RoundOperator {
 public:
  RelationOver(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"rows by partition", &partitions_}}; }
  StateTables tables() override { return {partitions_.table()}; }

 private:
  // The rows of some partitions, one after another.
  struct Listing {
    std::vector<Slot> rows;
    Selection ends;
  };

  void consume(Batch round) override;
  void add_numbered(size_t row, Slot partition, StepIndex step);
  void apply_step(const Batch& round, size_t first, size_t end, const std::vector<Slot>& partition_of);
  void list_touched(Listing& listing);
  void list_ranks(Slot partition, std::vector<Slot>& rows);
  void note_versions(const Listing& listing, int8_t diff, StepIndex step);
  void note_moves(const Listing& listing, const Listing& other, int8_t diff, StepIndex step);
  void flush(const TimelinePtr& timeline, Boundary boundary);

  std::optional<plan::Over::Top> top_;
  bool retracts_;
  size_t row_numbers_;  // the number of calls if all are row_number, for which only rows that move change
  PartitionEvaluator evaluator_;
  SortedPartitions partitions_;

  // The partitions that the step in hand changes, and their rows before and after it.
  std::vector<Slot> touched_;
  Listing before_;
  Listing after_;

  Changes changes_;
  Selection version_ends_;       // where each version of a partition ends among the changes
  std::vector<int64_t> places_;  // instead, each change's row number
};

}  // namespace weir
