#pragma once

#include "executor/operators/operator.h"
#include "executor/windows/window_store.h"
#include "planner/logical/plan.h"

namespace weir {

// Holds the last n rows, the rows with now - d < time <= now, or those of the latest step.
//
// Emits: each row in its step, and its removal when it leaves: in the step of the row that pushes it out, or
//        when its time + d falls due. That is in the step of the first row at that time, if there is one,
//        and else in a step of its own once the watermark has passed it.
// Keeps: the rows in the window, in columns that other queries over the same rows share.
// Sheds: its oldest rows, past the number that is conceded.
// Order: several rows of one step enter sorted by their columns.
class SlidingWindow final : public RoundOperator {
 public:
  SlidingWindow(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"window store", &store_}}; }
  StateTables tables() override { return {store_.table(window_.kind == plan::Window::Kind::Range)}; }
  Time next_due() const override { return saturating_add(store_.next_due(), 1); }
  Slack slack() const override {
    return {.window_rows = window_.kind == plan::Window::Kind::LastStep ? 0 : store_.size()};
  }

 private:
  void consume(Batch round) override;
  void slide_by_rows(const Batch& round, Changes& changes);
  void slide_by_steps(const Batch& round, Changes& changes);
  void give_up_rows(StepIndex step, Changes& changes);
  void pop_all(StepIndex step, Changes& changes);
  TimelinePtr slide_by_time(const Batch& round, Changes& changes);
  void expire(Time due, StepIndex step, Changes& changes);

  plan::Window window_;
  bool one_row_a_step_;
  WindowStore store_;
};

}  // namespace weir
