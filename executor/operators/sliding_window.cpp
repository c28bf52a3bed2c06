#include "executor/operators/sliding_window.h"

#include <algorithm>

#include "executor/operators/ordering.h"
#include "executor/operators/step_cursor.h"

namespace weir {

SlidingWindow::SlidingWindow(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      window_(*node.as<plan::Window>()),
      one_row_a_step_(node.input().properties.one_row_a_step),
      store_(plan::types_of(node.columns), key_of(plan::indexes_of(node.columns, window_.partition))) {}

void SlidingWindow::consume(Batch round) {
  Changes changes;
  changes.reserve(2 * round.size());
  if (window_.kind == plan::Window::Kind::Rows) {
    slide_by_rows(one_row_a_step_ ? round : sorted_within_steps(round), changes);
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
  const std::vector<Slot> slots = store_.store(round.rows);
  const std::vector<Slot> partitions = store_.partitions_of(round.rows);
  std::vector<Slot> forgotten;
  for (size_t row = 0; row < round.size(); ++row) {
    const Slot partition = partitions[row];
    if (round.diff_of(row) == kForget) {
      pop_all(partition, round.step_of(row), changes);
      store_.discard(slots[row]);
      forgotten.push_back(partition);
      continue;
    }
    if (store_.size(partition) == window_.size) changes.add(store_.pop(partition), -1, round.step_of(row));
    store_.push(partition, slots[row]);
    changes.add(slots[row], 1, round.step_of(row));
  }
  for (const Slot partition : forgotten) store_.free_if_empty(partition);
}

void SlidingWindow::slide_by_steps(const Batch& round, Changes& changes) {
  const std::vector<Slot> slots = store_.store(round.rows);
  for (size_t row = 0; row < round.size(); ++row) {
    if (row == 0 || round.step_of(row) != round.step_of(row - 1)) pop_all(0, round.step_of(row), changes);
    store_.push(0, slots[row]);
    changes.add(slots[row], 1, round.step_of(row));
  }
}

TimelinePtr SlidingWindow::slide_by_time(const Batch& round, Changes& changes) {
  const std::vector<Slot> slots = store_.store(round.rows);
  StepCursor cursor(round);
  while (cursor.next()) {
    const Step& step = cursor.step();
    for (Time due = store_.next_due(0); cursor.has_passed(due); due = store_.next_due(0))
      expire(due, cursor.due_step(due), changes);
    if (step.takes_due()) expire(step.time, cursor.index(), changes);
    for (RowIndex row = cursor.first_row(); row < cursor.end_row(); ++row) {
      // A row made from a change to a view may be behind the query's time; it enters the window now.
      store_.push(0, slots[row], saturating_add(std::max(step.time, step.watermark), window_.size));
      changes.add(slots[row], 1, cursor.index());
    }
  }
  return cursor.timeline();
}

void SlidingWindow::pop_all(Slot partition, StepIndex step, Changes& changes) {
  while (store_.size(partition) > 0) changes.add(store_.pop(partition), -1, step);
}

void SlidingWindow::expire(Time due, StepIndex step, Changes& changes) {
  while (store_.next_due(0) <= due && store_.next_due(0) != kEndOfTime) changes.add(store_.pop(0), -1, step);
}

}  // namespace weir
