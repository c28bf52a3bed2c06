#include "executor/operators/sliding_window.h"

#include <algorithm>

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
  for (size_t row = 0; row < round.size(); ++row) {
    const Slot partition = partitions[row];
    if (store_.size(partition) == window_.size) changes.add(store_.pop(partition), -1, round.step_of(row));
    store_.push(partition, slots[row]);
    changes.add(slots[row], 1, round.step_of(row));
  }
}

TimelinePtr SlidingWindow::slide_by_time(const Batch& round, Changes& changes) {
  const std::vector<Slot> slots = store_.store(round.rows);
  Timeline timeline;
  timeline.reserve(round.timeline->size());
  size_t row = 0;
  for (StepIndex index = 0; index < round.timeline->size(); ++index) {
    const Step& step = (*round.timeline)[index];
    for (Time due = store_.next_due(0); due < step.watermark; due = store_.next_due(0)) {
      expire(due, timeline.size(), changes);
      timeline.push_back(Step::due(step.cause, due));
    }
    if (step.takes_due()) expire(step.time, timeline.size(), changes);
    for (; row < round.size() && round.step_of(row) == index; ++row) {
      // A row made from a change to a view may be behind the query's time; it enters the window now.
      store_.push(0, slots[row], saturating_add(std::max(step.time, step.watermark), window_.size));
      changes.add(slots[row], 1, timeline.size());
    }
    timeline.push_back(step);
  }
  return timeline.size() == round.timeline->size() ? round.timeline : share(std::move(timeline));
}

void SlidingWindow::expire(Time due, StepIndex step, Changes& changes) {
  while (store_.next_due(0) <= due && store_.next_due(0) != kEndOfTime) changes.add(store_.pop(0), -1, step);
}

Batch sorted_within_steps(Batch batch) {
  if (std::ranges::adjacent_find(*batch.steps) == batch.steps->end()) return batch;
  const Keys keys(batch.rows, key_of_all(batch.rows.columns.size(), true));
  Selection order = row_range(0, batch.size());
  for (size_t first = 0, end = 0; first < batch.size(); first = end) {
    end = batch.end_of_step(first);
    if (end - first > 1) sort_by_key(std::span(order).subspan(first, end - first), keys);
  }
  return batch.gather(order);
}

}  // namespace weir
