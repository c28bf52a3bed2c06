#pragma once

#include <optional>
#include <vector>

#include "executor/input/interleaver.h"
#include "executor/input/sequencer.h"
#include "executor/operators/operator.h"

namespace weir {

// Where a query's steps are made. It reads the Feeder, and has an output for each leaf of the plan.
//
// Emits: to every leaf, each round's whole timeline, with the rows of that leaf's input. So every operator
//        sees every step, also those whose rows are for another branch or are filtered out.
// Keeps: its inputs' watermarks and, in an ordered query, the rows that wait for them.
// Late:  an ordered query leaves late rows out and reports them. Any other takes them at once.
class SourceOperator final : public Operator {
 public:
  SourceOperator(QueryContext& context, const plan::Plan& plan);

  // Says what the next output is for: a Scan or Values node.
  void add_leaf(const plan::Node& node);
  // A restored query has already had the first round, which holds its relations' contents.
  void skip_initial_round() { is_initial_ = false; }

  std::vector<NamedSynopsis> synopses() override;
  StateTables tables() override;
  Time next_due() const override { return sequencer_ ? sequencer_->next_due() : kEndOfTime; }

 private:
  struct Leaf {
    std::optional<size_t> input;
    std::vector<size_t> columns;  // of the input's needed ones
    Rows values;                  // if it has no input
  };

  size_t advance() override;
  void make_steps(std::vector<Batch>& inputs, bool is_last);
  Batch admit(size_t input, Batch batch);
  Batch without_late_rows(size_t input, const Batch& batch);

  std::vector<plan::Input> plan_inputs_;
  bool uses_time_;
  std::vector<Leaf> leaves_;
  Interleaver interleaver_;
  std::optional<Sequencer> sequencer_;
  std::vector<Batch> arrived_;  // of the round in hand
  uint64_t rounds_ = 0;
  bool is_initial_ = true;
};

}  // namespace weir
