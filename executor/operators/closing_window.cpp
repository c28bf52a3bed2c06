#include "executor/operators/closing_window.h"

#include <utility>

#include "executor/operators/ordering.h"

namespace weir {
namespace {

using Kind = plan::ClosingWindow::Kind;

std::unique_ptr<WindowAssigner> make_assigner(const plan::Node& node, size_t lane) {
  const Kind kind = node.as<plan::ClosingWindow>()->kind;
  if (kind == Kind::Time) return make_time_windows(node);
  // The windows of all lanes may meet in one operator, which tells them apart by their ids.
  const auto ids_before = static_cast<int64_t>(lane << 56);
  return kind == Kind::Session ? make_session_windows(node, ids_before)
                               : make_count_windows(node, ids_before);
}

}  // namespace

ClosingWindow::ClosingWindow(QueryContext& context, const plan::Node& node, size_t lane)
    : RoundOperator(context), assigner_(make_assigner(node, lane)), panes_(node) {
  const plan::ClosingWindow& window = *node.as<plan::ClosingWindow>();
  every_ticks_ = window.trigger.every_ticks;
  sorts_steps_ =
      (window.kind == Kind::Count || window.trigger.every_rows) && !node.input().properties.one_row_a_step;
  has_aggregate_ = window.aggregate.has_value();
}

std::vector<NamedSynopsis> ClosingWindow::synopses() {
  std::vector<NamedSynopsis> all = {{"open windows", assigner_.get()},
                                    {has_aggregate_ ? "groups by window" : "rows by window", &panes_}};
  if (every_ticks_) all.push_back({"next firing", &next_tick_});
  return all;
}

void ClosingWindow::consume(Batch round) {
  if (sorts_steps_) round = sorted_within_steps(round);
  assigner_->start_round(round);
  script_.clear();
  StepCursor cursor(round);
  while (cursor.next()) {
    pass_time(cursor);
    for (RowIndex row = cursor.first_row(); row < cursor.end_row(); ++row) {
      if (round.diff_of(row) == kForget) {
        assigner_->forget(row, script_);
      } else if (!assigner_->add(row, cursor, script_)) {
        context_.reports.add_late(round, row);
      }
      if (every_ticks_ && next_tick_.value == kEndOfTime)
        next_tick_.value = before_next_multiple(cursor.step(), *every_ticks_);
    }
  }
  Changes changes;
  RowErrors errors;
  Rows rows = panes_.run(script_, round.rows, assigner_->slot_end(), changes, errors);
  assigner_->finish_round(script_);
  emit(without_failed(changes.finish(std::move(rows), cursor.timeline(), round.boundary), std::move(errors)));
}

void ClosingWindow::pass_time(StepCursor& cursor) {
  for (Time due = assigner_->next_due(); cursor.has_passed(std::min(due, next_tick_.value));
       due = assigner_->next_due()) {
    if (due <= next_tick_.value) {
      assigner_->run_next(cursor, script_);
    } else {
      script_.fire_all(cursor.due_step(std::exchange(next_tick_.value, kEndOfTime)));
    }
  }
  if (!cursor.is_at_end()) return;
  assigner_->close_all(cursor, script_);
  next_tick_.value = kEndOfTime;
}

}  // namespace weir
