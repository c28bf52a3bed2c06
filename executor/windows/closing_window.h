#pragma once

#include <memory>

#include "executor/operators/operator.h"
#include "executor/windows/window_groups.h"

namespace weir {

// Tumbling, hopping, session and count windows, with their triggers.
//
// Emits: a window's rows, or its groups' aggregates, when it closes: at its end less a tick, at a session's
//        end, or with a count window's last row. Also when its trigger says, and at the end of input. A group
//        with no new rows does not fire.
// Keeps: each open window's accumulators, or its rows if it has no aggregate; and a closed one's for as long
//        as lateness is allowed.
// Sheds: the accuracy of its sketches.
// Late:  a row is reported if any of its windows is gone. Those that are not still take it.
class ClosingWindow final : public RoundOperator {
 public:
  ClosingWindow(QueryContext& context, const plan::Node& node, size_t lane);

  std::vector<NamedSynopsis> synopses() override;
  StateTables tables() override;
  Time next_due() const override {
    return saturating_add(std::min(assigner_->next_due(), next_tick_.value), 1);
  }
  Slack slack() const override {
    return {.has_sketches = has_aggregate_ && groups_.accumulators()->has_sketches()};
  }

 private:
  void consume(Batch round) override;
  void add_usual_rows(const Batch& round, StepCursor& cursor);
  void pass_time(const Batch& round, StepCursor& cursor);
  void cut_long_script(const Batch& round, const StepCursor& cursor);
  void run_script(const Batch& round);

  std::optional<int64_t> every_ticks_;
  bool sorts_steps_;
  bool is_by_time_;
  bool has_aggregate_;
  std::unique_ptr<WindowAssigner> assigner_;
  WindowGroups groups_;
  std::vector<Batch> parts_;  // of the round's result
  size_t parts_bytes_ = 0;
  WindowScript script_;                        // kept only so that each round need not grow its vectors again
  ValueSynopsis<Time> next_tick_{kEndOfTime};  // when EVERY d fires next, if a row has come since it last did
};

}  // namespace weir
