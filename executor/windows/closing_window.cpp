#include "executor/windows/closing_window.h"

#include <algorithm>
#include <utility>

#include "executor/operators/ordering.h"

namespace weir {
namespace {

using WindowKind = plan::ClosingWindow::Kind;

std::unique_ptr<WindowAssigner> make_assigner(const plan::Node& node, size_t lane) {
  const WindowKind kind = node.as<plan::ClosingWindow>()->kind;
  if (kind == WindowKind::Time) return make_time_windows(node);
  // The windows of all lanes may meet in one operator, which tells them apart by their ids.
  const auto ids_before = static_cast<int64_t>(lane << 56);
  return kind == WindowKind::Session ? make_session_windows(node, ids_before)
                                     : make_count_windows(node, ids_before);
}

}  // namespace

ClosingWindow::ClosingWindow(QueryContext& context, const plan::Node& node, size_t lane)
    : RoundOperator(context), assigner_(make_assigner(node, lane)), groups_(node) {
  const plan::ClosingWindow& window = *node.as<plan::ClosingWindow>();
  every_ticks_ = window.trigger.every_ticks;
  sorts_steps_ = (window.kind == WindowKind::Count || window.trigger.every_rows) &&
                 !node.input().properties.one_row_a_step;
  is_by_time_ = window.kind == WindowKind::Time;
  has_aggregate_ = window.aggregate.has_value();
}

std::vector<NamedSynopsis> ClosingWindow::synopses() {
  std::vector<NamedSynopsis> all = {{"open windows", assigner_.get()},
                                    {has_aggregate_ ? "groups by window" : "rows by window", &groups_}};
  if (every_ticks_) all.push_back({"next firing", &next_tick_});
  return all;
}

StateTables ClosingWindow::tables() {
  StateTables all = assigner_->tables();
  std::ranges::move(groups_.tables(*assigner_), std::back_inserter(all));
  if (every_ticks_) all.push_back(next_tick_.table("next firing"));
  return all;
}

void ClosingWindow::consume(Batch round) {
  if (has_aggregate_) groups_.accumulators()->shrink_to(context_.concessions.halvings);
  if (sorts_steps_) round = sorted_within_steps(round);
  assigner_->start_round(round);
  const bool has_usual_rows = is_by_time_ && !every_ticks_ && !round.diffs;
  StepCursor cursor(round);
  while (cursor.next()) {
    pass_time(round, cursor);
    for (RowIndex row = cursor.first_row(); row < cursor.end_row(); ++row) {
      if (round.diff_of(row) == kForget) {
        assigner_->forget(row, script_);
      } else if (!assigner_->add(row, cursor, script_)) {
        context_.reports.add_late(round, row);
      }
      if (every_ticks_ && next_tick_.value == kEndOfTime)
        next_tick_.value = before_next_multiple(cursor.step(), *every_ticks_);
      cut_long_script(round, cursor);
    }
    if (has_usual_rows) add_usual_rows(round, cursor);
  }
  const TimelinePtr timeline = cursor.timeline();
  run_script(round);
  parts_.back().boundary = round.boundary;
  for (Batch& part : parts_) {
    part.timeline = timeline;
    emit(std::move(part));
  }
  parts_.clear();
  parts_bytes_ = 0;
}

// One row may be in very many windows, and one step may close as many.
void ClosingWindow::cut_long_script(const Batch& round, const StepCursor& cursor) {
  constexpr size_t kLongScript = 1 << 17;
  if (!is_by_time_ || script_.rows.size() + script_.events.size() < kLongScript) return;
  run_script(round);
  parts_bytes_ += parts_.back().bytes();
  check_in(parts_bytes_ + cursor.added_steps() * sizeof(Step));
}

void ClosingWindow::run_script(const Batch& round) {
  Changes changes;
  RowErrors errors;
  Rows rows = groups_.run(script_, round.rows, assigner_->slot_end(), changes, errors);
  assigner_->finish_round(script_);
  script_.clear();
  parts_.push_back(
      without_failed(changes.finish(std::move(rows), nullptr, Boundary::None), std::move(errors)));
}

// Most rows go to the window of the row before them, while nothing falls due. Those are added together.
void ClosingWindow::add_usual_rows(const Batch& round, StepCursor& cursor) {
  const auto [from, until, window] = assigner_->usual_window();
  if (until == kNoTime) return;
  const Time due = assigner_->next_due();
  const Step* timeline = round.timeline->data();
  const RowIndex first = cursor.end_row();
  const std::span rest = std::span(*round.steps).subspan(first);
  const std::span usual(
      rest.begin(), std::ranges::find_if_not(rest, [&, from = from, until = until](StepIndex index) {
        const Step& step = timeline[index];
        return step.time >= from && step.time < until && step.watermark <= due && step.kind != StepKind::End;
      }));
  if (usual.empty()) return;
  const StepIndex added_steps = cursor.added_steps();
  const size_t start = script_.rows.size();
  script_.windows.resize(start + usual.size(), window);
  script_.rows.resize(start + usual.size());
  script_.steps.resize(start + usual.size());
  for (size_t i = 0; i < usual.size(); ++i) {
    script_.rows[start + i] = first + i;
    script_.steps[start + i] = usual[i] + added_steps;
  }
  cursor.skip_rows(first + usual.size());
}

void ClosingWindow::pass_time(const Batch& round, StepCursor& cursor) {
  for (Time due = assigner_->next_due(); cursor.has_passed(std::min(due, next_tick_.value));
       due = assigner_->next_due()) {
    if (due <= next_tick_.value) {
      assigner_->run_next(cursor, script_);
    } else {
      script_.fire_all(cursor.due_step(std::exchange(next_tick_.value, kEndOfTime)));
    }
    cut_long_script(round, cursor);
  }
  if (!cursor.is_at_end()) return;
  while (assigner_->close_some(cursor, script_)) cut_long_script(round, cursor);
  next_tick_.value = kEndOfTime;
}

}  // namespace weir
