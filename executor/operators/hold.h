#pragma once

#include "executor/operators/held_changes.h"
#include "executor/operators/operator.h"
#include "planner/logical/plan.h"

// Operators that follow a relation, and emit only now and then.
namespace weir {

// EMIT EVERY on a relation.
//
// Emits: the initial contents at once. Then the net effect of the changes since it last emitted: with every
//        n-th row of the query, or a tick before each multiple of d once the watermark has reached that,
//        and at the end of input.
// Keeps: those changes.
class Hold final : public RoundOperator {
 public:
  Hold(QueryContext& context, const plan::Node& node)
      : RoundOperator(context), hold_(*node.as<plan::Hold>()), held_(plan::types_of(node.columns)) {}

  std::vector<NamedSynopsis> synopses() override { return {{"held changes", &held_}}; }
  StateTables tables() override { return held_.tables(); }
  Time next_due() const override { return saturating_add(held_.next_due(), 1); }

 private:
  void consume(Batch round) override;

  plan::Hold hold_;
  HeldChanges held_;
};

// RSTREAM.
//
// Emits: the whole relation, for each time at which it or one of its windows changed, once the watermark
//        has passed that time or the input has ended.
// Keeps: the relation.
class Snapshots final : public RoundOperator {
 public:
  Snapshots(QueryContext& context, const plan::Node& node)
      : RoundOperator(context), contents_(plan::types_of(node.columns)) {}

  std::vector<NamedSynopsis> synopses() override { return {{"rows", &contents_}}; }
  StateTables tables() override { return contents_.tables(); }
  Time next_due() const override { return saturating_add(contents_.next_due(), 1); }

 private:
  void consume(Batch round) override;

  HeldChanges contents_;
};

}  // namespace weir
