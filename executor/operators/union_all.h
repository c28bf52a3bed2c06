#pragma once

#include <deque>
#include <vector>

#include "executor/operators/operator.h"

namespace weir {

// UNION ALL, and the end of lanes.
//
// Emits: the rows of all its inputs, merged by step. Each input's rows keep their order, and those that it
//        starts a step by removing come before all that any input adds.
// Keeps: nothing. It does not wait for whole rounds, which a join can make very long, unless its output must
//        have all of a step's removals first.
class UnionAll final : public Operator {
 public:
  UnionAll(QueryContext& context, bool needs_whole_steps)
      : Operator(context), needs_whole_steps_(needs_whole_steps) {}

 private:
  struct Input {
    std::deque<Batch> taken;
    std::optional<Batch> rest;        // of the batch in hand
    std::vector<StepIndex> moved_to;  // empty if its timeline is the output's
  };

  size_t advance() override;
  bool fill(size_t input);
  void start_round();

  bool needs_whole_steps_;
  std::vector<Input> sides_;
  TimelinePtr timeline_;  // of the round in hand
};

}  // namespace weir
