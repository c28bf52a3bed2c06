#include "executor/windows/sliding_window.h"

#include <algorithm>

#include "executor/operators/ordering.h"
#include "executor/operators/step_cursor.h"

namespace weir {

SlidingWindow::SlidingWindow(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      window_(*node.as<plan::Window>()),
      one_row_a_step_(node.input().properties.one_row_a_step),
      store_(plan::types_of(node.columns)) {}

void SlidingWindow::consume(Batch round) {
  if (window_.kind == plan::Window::Kind::Rows && !one_row_a_step_) round = sorted_within_steps(round);
  store_.stage(round.rows);
  Changes changes;
  changes.reserve(2 * round.size());
  if (window_.kind == plan::Window::Kind::Rows) {
    slide_by_rows(round, changes);
  } else if (window_.kind == plan::Window::Kind::LastStep) {
    slide_by_steps(round, changes);
  } else {
    round.timeline = slide_by_time(round, changes);
  }
  if (window_.final_only) {
    emit(final_batch(round.boundary == Boundary::Query ? store_.contents() : store_.read({}), round));
  } else {
    emit(changes.finish(store_.read(changes.rows), round.timeline, round.boundary));
  }
  store_.free_popped();
}

void SlidingWindow::slide_by_rows(const Batch& round, Changes& changes) {
  give_up_rows(0, changes);
  const int64_t size = std::min(window_.size, context_.concessions.window_rows);
  const size_t changes_before = changes.size();
  for (size_t row = 0; row < round.size(); ++row) {
    if (round.diff_of(row) == kForget) {
      pop_all(round.step_of(row), changes);
      store_.push();
      store_.pop();
      continue;
    }
    if (store_.size() == size) changes.add(store_.pop(), -1, round.step_of(row));
    changes.add(store_.push(), 1, round.step_of(row));
  }
  if (size < window_.size)
    context_.rows_given_up += std::ranges::count(std::span(changes.diffs).subspan(changes_before), -1);
}

void SlidingWindow::slide_by_steps(const Batch& round, Changes& changes) {
  for (size_t row = 0; row < round.size(); ++row) {
    if (row == 0 || round.step_of(row) != round.step_of(row - 1)) pop_all(round.step_of(row), changes);
    changes.add(store_.push(), 1, round.step_of(row));
  }
}

TimelinePtr SlidingWindow::slide_by_time(const Batch& round, Changes& changes) {
  StepCursor cursor(round);
  while (cursor.next()) {
    const Step& step = cursor.step();
    for (Time due = store_.next_due(); cursor.has_passed(due); due = store_.next_due())
      expire(due, cursor.due_step(due), changes);
    if (step.takes_due()) expire(step.time, cursor.index(), changes);
    // A row made from a change to a view may be behind the query's time; it enters the window now.
    const Time due = saturating_add(std::max(step.time, step.watermark), window_.size);
    for (RowIndex row = cursor.first_row(); row < cursor.end_row(); ++row)
      changes.add(store_.push(due), 1, cursor.index());
    if (store_.size() > context_.concessions.window_rows) give_up_rows(cursor.index(), changes);
  }
  return cursor.timeline();
}

void SlidingWindow::give_up_rows(StepIndex step, Changes& changes) {
  for (; store_.size() > context_.concessions.window_rows; ++context_.rows_given_up)
    changes.add(store_.pop(), -1, step);
}

void SlidingWindow::pop_all(StepIndex step, Changes& changes) {
  while (store_.size() > 0) changes.add(store_.pop(), -1, step);
}

void SlidingWindow::expire(Time due, StepIndex step, Changes& changes) {
  while (store_.next_due() <= due && store_.next_due() != kEndOfTime) changes.add(store_.pop(), -1, step);
}

}  // namespace weir
