#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "executor/expressions/evaluator.h"
#include "executor/operators/operator.h"
#include "executor/patterns/recent_events.h"
#include "planner/logical/plan.h"

namespace weir {

// A sequence from every event of one stream, each of whose steps takes one event. Since a partial match is
// then just a key's latest rows, each step is tested for a whole round at once.
//
// Emits:  each match in the step of its last row.
// Keeps:  the rows of each key that are in a partial match, until its next row or until WITHIN passes.
// Order and errors are as in Pattern.
class FixedSequence final : public RoundOperator {
 public:
  FixedSequence(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"partial matches", &recent_}}; }
  StateTables tables() override { return {recent_.table(key_)}; }
  Time next_due() const override { return saturating_add(recent_.next_expiry(), 1); }

 private:
  // A column of the row that is so many before the one at hand.
  struct Read {
    size_t column;
    size_t distance;
  };

  struct EventPredicates {
    std::optional<Evaluator> own;
    std::optional<Evaluator> with_earlier;  // over `reads`
    std::vector<Read> reads;
  };

  void consume(Batch round) override;
  // The rows that pass each step's own tests. Those that raise an error are taken out of the round.
  std::vector<Selection> test_alone(Batch& round);
  Selection fill_step(size_t step, Selection rows, Neighbours& neighbours);
  static Rows read(const std::vector<Read>& reads, const Selection& rows, const Neighbours& neighbours);

  std::deque<EventPredicates> steps_;
  std::vector<Read> outputs_;
  KeyLayout key_;
  std::optional<int64_t> within_;
  bool one_row_a_step_;
  RecentEvents recent_;
};

}  // namespace weir
