#pragma once

#include "executor/operators/operator.h"
#include "executor/operators/tallies.h"
#include "planner/logical/plan.h"

namespace weir {

// DISTINCT, INTERSECT and EXCEPT.
//
// Emits: a row added or removed whenever the number of its copies in the result changes.
// Keeps: each distinct row with its counts, until both are zero or it is told to forget the row; over
//        closing windows, for one round.
class Tally final : public BatchOperator {
 public:
  Tally(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"row counts", &tallies_}}; }

 private:
  void consume(Batch batch) override;
  int64_t copies(Slot slot);

  plan::SetOperation tally_;
  bool in_windows_;
  Tallies tallies_;
  std::vector<Slot> in_this_round_;
};

}  // namespace weir
