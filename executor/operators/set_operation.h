#pragma once

#include "executor/operators/operator.h"
#include "executor/operators/row_counts.h"
#include "planner/logical/plan.h"

namespace weir {

// DISTINCT, INTERSECT and EXCEPT.
//
// Emits: a row added or removed whenever the number of its copies in the result changes.
// Keeps: each distinct row with its counts, until both are zero or it is told to forget the row; over
//        closing windows, for one round.
class SetOperation final : public BatchOperator {
 public:
  SetOperation(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"row counts", &counts_}}; }
  StateTables tables() override { return {counts_.table()}; }

 private:
  void consume(Batch batch) override;
  int64_t copies(Slot slot);

  plan::SetOperation operation_;
  bool in_windows_;
  RowCounts counts_;
  std::vector<Slot> in_this_round_;
};

}  // namespace weir
