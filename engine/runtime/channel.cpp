#include "engine/runtime/channel.h"

#include <algorithm>

namespace weir {
namespace {

// To those who read a derived stream, a step is a row's if it has rows, whatever made it.
Batch as_stream_steps(Batch round) {
  Timeline steps = *round.timeline;
  for (Step& step : steps) {
    if (step.kind != StepKind::End) step.kind = StepKind::Other;
  }
  for (const StepIndex index : *round.steps) steps[index].kind = StepKind::Row;
  round.timeline = share(std::move(steps));
  return round;
}

Batch without_empty_steps(const Batch& round) {
  Timeline steps;
  std::vector<StepIndex> moved_to(round.timeline->size());
  for (size_t row = 0; row < round.size(); row = round.end_of_step(row)) {
    moved_to[round.step_of(row)] = steps.size();
    steps.push_back((*round.timeline)[round.step_of(row)]);
  }
  return steps.size() == moved_to.size() ? round : round.moved(share(std::move(steps)), moved_to);
}

}  // namespace

Segment number_steps(Batch round, StepNumber steps_before) {
  StepNumber last = steps_before;
  if (round.timeline->front().kind != StepKind::Initial) {
    for (size_t row = 0; row < round.size(); row = round.end_of_step(row)) ++last;
  }
  return {std::move(round), steps_before, last};
}

Channel::Channel(const ObjectInfo& info, std::unique_ptr<History> history, std::function<int64_t()> clock)
    : info_(info), history_(std::move(history)), clock_(std::move(clock)) {
  if (!info.is_stream) contents_.emplace(types_of(info.schema()), info.primary_key);
}

void Channel::expect(RoundId round) {
  for (Follower* follower : followers_) follower->expect(round);
}

bool Channel::is_congested() const { return std::ranges::any_of(followers_, &Follower::is_congested); }

void Channel::take(Batch batch, RoundId round) {
  parts_.push_back(std::move(batch));
  if (!parts_.back().ends_round()) return;
  Batch whole = concatenate(parts_);
  parts_.clear();
  if (contents_) contents_->apply(whole);
  if (whole.timeline->front().kind == StepKind::Initial) return;
  publish(info_.is_stream && !info_.is_base() ? as_stream_steps(std::move(whole)) : std::move(whole), round);
}

void Channel::publish(Batch round, RoundId id) {
  // Once here, so that the history and every query that keeps these rows can share them.
  if (info_.is_stream && info_.is_base()) round.rows = round.rows.detached();
  const Segment segment = number_steps(std::move(round), steps_);
  const Batch& batch = segment.batch;
  steps_ = segment.last_step;
  rows_ += static_cast<int64_t>(batch.size());
  for (const StepIndex step : *batch.steps)
    late_rows_ += static_cast<int64_t>((*batch.timeline)[step].is_late());
  watermark_ = std::max(watermark_, batch.timeline->back().watermark);
  time_has_stopped_ |= batch.timeline->back().kind == StepKind::End;

  // Heartbeats of event time are input, which a replay needs. Any other step with no rows tells it nothing
  // that the watermark of the next row will not.
  if (info_.is_base() && info_.time_column && batch.timeline->back().kind != StepKind::End) {
    history_->append(segment, clock_());
  } else if (batch.size() > 0) {
    history_->append({without_empty_steps(batch), segment.steps_before, segment.last_step}, clock_());
  }
  filters_.start_round(batch);
  for (Follower* follower : followers_) follower->deliver(segment, id);
  filters_.finish_round();
}

void Channel::finish() {
  is_finished_ = true;
  notify();
}

void Channel::fail(const SqlError& error) {
  failure_ = error;
  failure_->offset.reset();
  notify();
}

void Channel::notify() {
  for (Follower* follower : followers_) follower->on_progress();
}

const History& Channel::history() {
  history_->trim(clock_());
  return *history_;
}

}  // namespace weir
