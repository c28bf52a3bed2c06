#include "engine/channels/channel.h"

#include <algorithm>
#include <set>

#include "engine/output/sink_steps.h"
#include "executor/operators/net.h"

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

const std::vector<size_t>& stored_key_of(const ObjectInfo& info) {
  const auto* query = info.as<QueryInfo>();
  return query ? query->key : info.primary_key;
}

}  // namespace

Segment number_steps(Batch round, StepNumber steps_before) {
  StepNumber last = steps_before;
  if (round.timeline->front().kind != StepKind::Initial) {
    for (size_t row = 0; row < round.size(); row = round.end_of_step(row)) ++last;
  }
  return {std::move(round), steps_before, last};
}

Channel::Channel(InfoPtr info, BlockStore* store, std::function<int64_t()> clock)
    : info_(std::move(info)),
      layouts_{weir::layout_of(info_->columns)},
      history_(store),
      clock_(std::move(clock)) {
  if (!info_->is_stream) clear_contents();
  reset_unique_keys();
}

TableRows& Channel::clear_contents() { return contents_.emplace(all_types(*info_), stored_key_of(*info_)); }

void Channel::reset_unique_keys() {
  unique_keys_.reset();
  const auto* query = info_->as<QueryInfo>();
  if (contents_ && query && !query->sink_key.empty()) unique_keys_.emplace(query->sink_key);
}

void Channel::join(Follower& follower) {
  followers_.push_back(&follower);
  if (follower.query()) ++queries_;
}

void Channel::leave(Follower& follower) {
  std::erase(followers_, &follower);
  if (follower.query()) --queries_;
}

// A view of a stream has its history for contents. Any other history has a limit of its own.
size_t Channel::bytes() const {
  if (contents_)
    return contents_->bytes() + (unique_keys_ ? unique_keys_->bytes() : 0) + (held_ ? held_->bytes() : 0);
  return info_->kind == ObjectKind::MaterializedView && !history_.is_on_disk() ? history_.bytes() : 0;
}

bool Channel::is_congested() const {
  std::set<const Channel*> seen;
  std::vector<const Channel*> unvisited;
  for (const Channel* channel = this;; channel = unvisited.back(), unvisited.pop_back()) {
    for (const Follower* follower : channel->followers_) {
      if (follower->is_congested()) return true;
      const Channel* next = follower->next_channel();
      if (next && !next->followers_.empty() && seen.insert(next).second) unvisited.push_back(next);
    }
    if (unvisited.empty()) return false;
  }
}

bool Channel::has_room() const {
  return info_->kind != ObjectKind::Sink || std::ranges::all_of(followers_, &Follower::has_room);
}

void Channel::take(Batch batch, RoundId round) {
  parts_.push_back(std::move(batch));
  if (!parts_.back().ends_round()) return;
  Batch whole = concatenate(parts_);
  parts_.clear();
  if (contents_ && (failing_row_ || held_)) whole = hold_back_or_release(whole);
  if (const auto* query = info_->as<QueryInfo>(); query && query->fixes_order) whole = in_fixed_order(whole);
  if (unique_keys_) unique_keys_->check(whole, *contents_, *info_);
  if (contents_) contents_->apply(whole);
  if (whole.timeline->front().kind == StepKind::Initial) {
    if (info_->kind != ObjectKind::Sink) return;
    // A destination can get the initial contents only as a step.
    Timeline steps = *whole.timeline;
    steps.front().kind = StepKind::Other;
    whole.timeline = share(std::move(steps));
  }
  if (whole.timeline->front().watermark < state_.least_watermark) {
    Timeline steps = *whole.timeline;
    for (Step& step : steps) step.watermark = std::max(step.watermark, state_.least_watermark);
    whole.timeline = share(std::move(steps));
  }
  publish(info_->is_stream && !info_->is_base() ? as_stream_steps(std::move(whole)) : std::move(whole),
          round);
}

Batch Channel::hold_back_or_release(const Batch& round) {
  if (!held_) held_ = std::make_unique<CountedRows>(all_types(*info_), true);
  held_->apply(round);
  if (failing_row_) return round.gather({});

  const std::unique_ptr<CountedRows> held = std::move(held_);
  Changes net;
  for (const int8_t diff : {int8_t{-1}, int8_t{1}}) {
    for (Slot slot = 0; slot < held->slot_end(); ++slot) {
      for (int64_t left = diff * held->count(slot); left > 0; --left)
        net.add(slot, diff, round.timeline->size() - 1);
    }
  }
  Rows rows = held->store().read(net.rows);
  return net.finish(std::move(rows), round.timeline, round.boundary);
}

void Channel::publish(Batch round, RoundId id) {
  // Once here, so that the history and every query that keeps these rows can share them.
  if (info_->is_stream && info_->is_base()) round.rows = round.rows.detached();
  Segment segment = number_steps(std::move(round), state_.steps);
  segment.layout = layout_number();
  const Batch& batch = segment.batch;
  state_.steps = segment.last_step;
  if (batch.size() > 0) {
    state_.changed_at = id;
    state_.last_cause = (*batch.timeline)[batch.step_of(batch.size() - 1)].cause;
  }
  state_.rows += static_cast<int64_t>(batch.size());
  int64_t late_rows = 0;
  for (const StepIndex step : *batch.steps)
    late_rows += static_cast<int64_t>((*batch.timeline)[step].is_late());
  state_.late_rows += late_rows;
  state_.watermark = std::max(state_.watermark, batch.timeline->back().watermark);
  state_.time_has_stopped |= batch.timeline->back().kind == StepKind::End;

  // Heartbeats of event time are input, which a replay needs. Any other step with no rows tells it nothing
  // that the watermark of the next row will not.
  if (info_->is_base() && info_->time_column && batch.timeline->back().kind != StepKind::End) {
    history_.append(segment, clock_());
  } else if (batch.size() > 0) {
    history_.append({without_empty_steps(batch), segment.steps_before, segment.last_step, segment.layout},
                    clock_());
  }
  filters_.start_round(batch);
  for (Follower* follower : followers_) follower->deliver(segment, id);
  filters_.finish_round();
}

void Channel::finish() {
  state_.is_finished = true;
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

void Channel::redefine(InfoPtr info) {
  const bool keeps_query = info->is_base() || info->as<QueryInfo>()->id == info_->as<QueryInfo>()->id;
  info_ = std::move(info);
  reset_unique_keys();
  if (has_layout(*info_, layout())) return;
  const RowLayout before = layout();
  layouts_.push_back(weir::layout_of(info_->columns));
  if (contents_) {
    Rows rows = reshaped(contents_->all(), before, info_->columns);
    // A replacement's key need not tell the old rows apart, so `take_over_from` sees to that.
    contents_.emplace(all_types(*info_), keeps_query ? stored_key_of(*info_) : std::vector<size_t>())
        .add(std::move(rows));
  }
  if (held_) {
    saved::CountedPart changes = held_changes();
    changes.rows = reshaped(changes.rows, before, info_->columns);
    hold(changes);
  }
  for (Follower* follower : followers_) follower->on_new_layout(before);
}

void Channel::take_over_from(Channel& other, RoundId round) {
  state_.least_watermark = state_.watermark;
  failure_.reset();
  failing_row_ = other.failing_row_;
  held_ = std::move(other.held_);
  if (!contents_) return;
  const Time time = std::max(state_.watermark, other.watermark());
  const TimelinePtr step =
      share(Timeline{{Arrival::logged(round), time, time, Step::kTableRow, StepKind::Other}});
  Batch removal = removal_of(contents_->all(), step);
  removal.boundary = Boundary::None;
  const std::array parts = {removal, Batch::in_step(other.contents().all(), step)};
  // Only the new query's key tells the new rows apart, and only the old one's the old.
  const bool changes_key = contents_->table().key() != stored_key_of(*info_);
  const auto store_by = [this](const std::vector<size_t>& key) {
    Rows rows = contents_->all();
    contents_.emplace(all_types(*info_), key).add(std::move(rows));
  };
  if (changes_key) store_by({});
  take(net_of(concatenate(parts)), round);
  if (changes_key) store_by(stored_key_of(*info_));
}

void Channel::catch_up_with(Channel& other, RoundId round) {
  const Arrival last = state_.last_cause;
  const bool has_none = state_.steps == 0;
  const std::unique_ptr<HistoryReader> steps = other.read_history(info_->columns);
  while (const std::optional<Batch> batch = steps->next()) {
    const Timeline& timeline = *batch->timeline;
    const size_t first =
        has_none ? 0 : std::ranges::upper_bound(timeline, last, {}, &Step::cause) - timeline.begin();
    if (first < timeline.size()) publish(batch->slice_steps(first, timeline.size()), round);
  }
}

void Channel::release() {
  parts_.clear();
  unique_keys_.reset();
  held_.reset();
  // A sink's contents are what its destination holds, from which another query can go on.
  if (bytes() == 0 || info_->kind == ObjectKind::Sink) return;
  if (contents_) {
    clear_contents();
  } else {
    history_.clear();
  }
}

saved::Steps Channel::save(NamedFiles& named) {
  return {state_, layouts_, history().save(named), held_ ? std::optional(held_changes()) : std::nullopt};
}

void Channel::restore(const saved::Steps& saved, NamedFiles& named) {
  if (saved.layouts.empty() || !has_layout(*info_, saved.layouts.back()))
    throw SqlError(sqlstate::kDataCorrupted, "the saved rows of \"{}\" do not have its columns", info_->name);
  state_ = saved.counts;
  layouts_ = saved.layouts;
  history_.restore(saved.history, named);
  if (saved.held_changes) hold(*saved.held_changes);
}

saved::CountedPart Channel::held_changes() const {
  std::vector<Slot> slots = row_range(0, held_->slot_end());
  std::erase_if(slots, [&](Slot slot) { return held_->count(slot) == 0; });
  saved::CountedPart changes{held_->store().read(slots)};
  for (const Slot slot : slots) changes.copies.push_back(held_->count(slot));
  return changes;
}

void Channel::hold(const saved::CountedPart& changes) {
  held_ = std::make_unique<CountedRows>(all_types(*info_), true);
  const std::vector<Slot> slots = held_->find_or_add(changes.rows);
  for (size_t row = 0; row < slots.size(); ++row) held_->count(slots[row]) += changes.copies.at(row);
}

std::unique_ptr<HistoryReader> Channel::read_history(std::vector<ColumnInfo> columns, Time earliest,
                                                     Time latest) {
  std::set<ColumnNumber> wanted;
  for (const ColumnInfo& column : columns) wanted.insert(column.number);
  const auto layouts = std::make_shared<const std::vector<RowLayout>>(layouts_);
  return history().read({[layouts, wanted = std::move(wanted)](uint32_t layout, size_t column) {
                           return wanted.contains(layouts->at(layout).columns.at(column).first);
                         },
                         [layouts, columns = std::move(columns)](uint32_t layout, const Rows& rows) {
                           return reshaped(rows, layouts->at(layout), columns);
                         },
                         earliest, latest});
}

const History& Channel::history() {
  history_.trim(clock_());
  return history_;
}

}  // namespace weir
