#pragma once

#include <deque>
#include <vector>

#include "executor/operators/operator.h"
#include "executor/patterns/matcher.h"
#include "executor/patterns/pattern_tables.h"

namespace weir {

// FROM PATTERN (...), over streams in time order.
//
// Emits:  each match in the step of the row that completes it, or when its deadline falls due.
// Keeps:  partial matches and the events that they have taken, until they complete, are stopped, or WITHIN
//         passes; and a key while it has one, or can start no more.
// Order:  rows of one step come stream by stream, in the order in which the pattern names them, and sorted by
//         their columns.
// Errors: a row whose own tests raise one is reported and left out. One that raises it only together with a
//         partial match is reported, and does not fit that match.
class Pattern final : public Operator {
 public:
  Pattern(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override;
  StateTables tables() override { return tables_.all(); }
  Time next_due() const override { return saturating_add(matcher_.next_due(), 1); }

 private:
  struct Input {
    EventTests tests;
    KeyLayout key;
    bool one_row_a_step = false;
    std::vector<Slot> keys;
    RowIndex next_row = 0;
  };

  size_t advance() override;
  size_t scratch_bytes() const override { return rounds_.unfinished_bytes(); }
  void prepare(size_t input, Batch& round);

  ComparandLayout layout_;
  PartialMatches state_;
  Matcher matcher_;
  PatternTables tables_;
  MatchReader output_;
  std::deque<Input> streams_;
  AlignedRounds rounds_;
};

}  // namespace weir
