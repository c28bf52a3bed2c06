#pragma once

#include "executor/operators/operator.h"
#include "executor/state/counted_rows.h"
#include "planner/logical/plan.h"

namespace weir {

// The net effect of each of the batch's steps, which it holds whole.
Batch net_of(Batch round);
// Leaves out each addition that the very next row removes, and that removal, whatever their steps.
Batch without_undone_additions(const Batch& changes);

// Emits the net effect of each step, removals first: an identical row added and removed cancels out.
// Keeps nothing.
class Net final : public RoundOperator {
 public:
  using RoundOperator::RoundOperator;

 private:
  void consume(Batch round) override { emit(net_of(std::move(round))); }
};

// Keeps a relation's rows, and emits those that are there at the end of input.
class FinalContents final : public BatchOperator {
 public:
  FinalContents(QueryContext& context, const plan::Node& node)
      : BatchOperator(context), rows_(plan::types_of(node.columns), true) {}

  std::vector<NamedSynopsis> synopses() override { return {{"rows", &rows_}}; }
  StateTables tables() override { return {rows_.table("rows")}; }

 private:
  void consume(Batch batch) override;

  CountedRows rows_;
};

}  // namespace weir
