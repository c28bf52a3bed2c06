#pragma once

#include <vector>

#include "common/columns/batch.h"

namespace weir {

// Walks a round step by step for an operator that acts as time passes, and makes the timeline of its
// output: the round's own, with a step for each time at which something fell due.
class StepCursor {
 public:
  explicit StepCursor(const Batch& round) : round_(round), steps_(*round.timeline) {}

  // Moves to the first step, or the next. False at the end.
  bool next() {
    first_row_ = end_row_;
    if (++at_ == steps_.size()) return false;
    while (end_row_ < round_.size() && round_.step_of(end_row_) == at_) ++end_row_;
    return true;
  }
  // Moves on to the step of the row before `end`, which is the last row of its step.
  void skip_rows(RowIndex end) {
    at_ = round_.step_of(end - 1);
    first_row_ = end_row_ = end;
  }
  const Step& step() const { return steps_[at_]; }
  RowIndex first_row() const { return first_row_; }
  RowIndex end_row() const { return end_row_; }
  // The current step's place in the output's timeline.
  StepIndex index() const { return at_ + added_steps(); }
  StepIndex added_steps() const { return added_.size(); }

  // Whether what is due at this time must happen before the current step.
  bool has_passed(Time due) const { return due < step().watermark; }
  bool is_at_end() const { return step().kind == StepKind::End; }
  // The step, before the current one, for what is due at this time. Times must not go back.
  StepIndex due_step(Time due);

  TimelinePtr timeline() const;

 private:
  struct Added {
    StepIndex before;
    Time time;
  };

  const Batch& round_;
  const Timeline& steps_;
  StepIndex at_ = UINT32_MAX;
  RowIndex first_row_ = 0;
  RowIndex end_row_ = 0;
  std::vector<Added> added_;
};

// The last tick before the next multiple of `every` that the step's watermark has not reached.
Time before_next_multiple(const Step& step, int64_t every);

}  // namespace weir
