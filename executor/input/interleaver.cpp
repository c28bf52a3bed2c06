#include "executor/input/interleaver.h"

#include <algorithm>
#include <utility>

namespace weir {

// To find the newest row is to read every step, which costs more than a simple aggregate does.
Interleaver::Interleaver(const plan::Plan& plan) : needs_newest_row_(!plan.is_one_shot || plan.uses_time) {
  const std::vector<plan::Input>& inputs = plan.inputs;
  for (const plan::Input& input : inputs) {
    inputs_.push_back(
        {.sets_time = input.sets_time, .follows_server_clock = input.object->follows_server_clock});
  }
  if (inputs.size() != 1) return;
  // Only on arrival time is the lead known for good: ALTER may lengthen a watermark's delay.
  const RelationInfo& only = *inputs[0].object;
  if (only.is_base() && !only.has_connector && !only.time_column) most_lead_ = 0;
}

void Interleaver::merge(std::vector<Batch>& inputs) {
  if (passes_through(inputs)) return;

  std::vector<const Timeline*> timelines;
  timelines.reserve(inputs.size());
  for (const Batch& input : inputs) timelines.push_back(input.timeline.get());
  Timeline merged;
  std::vector<std::vector<StepIndex>> moved_to(inputs.size());
  size_t steps = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    moved_to[i].reserve(timelines[i] ? timelines[i]->size() : 0);
    steps += moved_to[i].capacity();
  }
  merged.reserve(steps + steps / 8);
  for (StepMerge merge(std::move(timelines));;) {
    const StepMerge::Leader leader = merge.leader();
    const size_t taken = take_lone_rows(leader, merged, moved_to[leader.timeline]);
    merge.skip(leader.timeline, taken);
    if (taken > 0) continue;
    if (!merge.peek()) break;
    merge_cause(merge, merged, moved_to);
  }

  const TimelinePtr timeline = share(std::move(merged));
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = inputs[i].timeline ? inputs[i].moved(timeline, moved_to[i])
                                   : Batch::in_step(inputs[i].rows, timeline);
  }
}

void Interleaver::end_input(std::vector<Batch>& inputs) {
  clock_.watermark = std::max(clock_.watermark, clock_.newest_row);
  const TimelinePtr timeline = share(Timeline{Step::end(Arrival::logged(UINT64_MAX), clock_.watermark)});
  for (Batch& input : inputs) input = Batch::in_step(input.rows, timeline);
}

// The timeline of a query's only input is already the query's.
bool Interleaver::passes_through(const std::vector<Batch>& inputs) {
  if (inputs.size() != 1 || inputs[0].timeline->back().kind == StepKind::End) return false;
  if (inputs_[0].has_ended) return false;
  const Timeline& steps = *inputs[0].timeline;
  Time newest = clock_.newest_row;
  for (auto step = steps.rbegin(); needs_newest_row_ && step != steps.rend(); ++step) {
    if (step->kind != StepKind::Row) continue;
    newest = std::max(newest, step->time);
    if (most_lead_ != INT64_MAX && saturating_add(step->watermark, most_lead_) <= newest) break;
  }
  clock_.newest_row = newest;
  inputs_[0].watermark = std::max(inputs_[0].watermark, inputs[0].timeline->back().watermark);
  clock_.watermark = clock_.server_clock = inputs_[0].watermark;
  return true;
}

// Most steps are a row of one input, with a cause of its own. This does for those what `merge_cause` would.
size_t Interleaver::take_lone_rows(const StepMerge::Leader& leader, Timeline& merged,
                                   std::vector<StepIndex>& moved_to) {
  const auto [index, run, until] = leader;
  InputClock& input = inputs_[index];
  if (!input.sets_time || input.has_ended || input.follows_server_clock) return 0;
  Time others = kEndOfTime;
  for (const InputClock& other : inputs_) {
    if (&other != &input && other.sets_time && !other.has_ended)
      others = std::min(others, watermark_of(other));
  }
  Time own = input.watermark;
  QueryClock clock = clock_;
  size_t taken = 0;
  for (; taken < run.size() && run[taken].cause < until; ++taken) {
    const Step& step = run[taken];
    const bool shares_cause = taken + 1 < run.size() && run[taken + 1].cause == step.cause;
    if (step.kind != StepKind::Row || step.changes_tables() || shares_cause || step.watermark == kEndOfTime)
      break;
    own = std::max(own, step.watermark);
    const Time before = clock.watermark;
    clock.watermark = std::max(before, std::min(own, others));
    clock.newest_row = std::max(clock.newest_row, step.time);
    const Time reached = std::max(before, std::min(step.time, clock.watermark));
    moved_to.push_back(merged.size());
    merged.emplace_back(step).watermark = reached;
    if (reached < clock.watermark) merged.push_back(Step::progress(step.cause, clock.watermark));
  }
  input.watermark = own;
  clock_ = clock;
  return taken;
}

void Interleaver::merge_cause(StepMerge& merge, Timeline& merged,
                              std::span<std::vector<StepIndex>> moved_to) {
  const size_t first = merged.size();
  const Arrival cause = merge.peek()->cause;
  for (const Step* step = merge.peek(); step && step->cause == cause; step = merge.peek()) {
    merge.next();
    for (size_t i = 0; i < moved_to.size(); ++i) {
      if (merge.step_of(i)) moved_to[i].push_back(merged.size());
    }
    merged.push_back(merged_step(merge));
  }
  finish_cause(merged, first);
}

Step Interleaver::merged_step(const StepMerge& merge) {
  Step merged = merge.current();
  merged.kind = StepKind::Other;
  Time own_time = kNoTime;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Step* step = merge.step_of(i);
    if (!step) continue;
    if (step->kind == StepKind::Due && merged.kind == StepKind::Other) merged.kind = StepKind::Due;
    InputClock& input = inputs_[i];
    if (!input.sets_time) continue;
    own_time = std::max(own_time, step->time);
    input.watermark = std::max(input.watermark, step->watermark);
    if (input.follows_server_clock) clock_.server_clock = std::max(clock_.server_clock, step->watermark);
    if (step->kind == StepKind::End) input.has_ended = saw_end_ = true;
    if (step->kind == StepKind::Row) {
      merged.kind = StepKind::Row;
      clock_.newest_row = std::max(clock_.newest_row, step->time);
    }
  }
  if (merged.changes_tables()) merged.time = own_time == kNoTime ? clock_.watermark : own_time;
  return merged;
}

void Interleaver::finish_cause(Timeline& timeline, size_t first) {
  const bool time_stops = std::exchange(saw_end_, false) && all_ended();
  Time least = kEndOfTime;
  for (const InputClock& input : inputs_) {
    if (input.sets_time && (!input.has_ended || time_stops)) least = std::min(least, watermark_of(input));
  }
  if (least == kEndOfTime) least = clock_.watermark;
  const Time before = clock_.watermark;
  clock_.watermark = std::max({before, least, time_stops ? clock_.newest_row : kNoTime});

  const Arrival cause = timeline[first].cause;
  spread_watermark(timeline, first, cause, before, clock_.watermark);
  if (!time_stops) return;
  // The inputs' own End steps hold no rows, so the last of them can stand for the query's.
  timeline.back().kind = StepKind::End;
}

Time Interleaver::watermark_of(const InputClock& input) const {
  return input.follows_server_clock ? std::max(input.watermark, clock_.server_clock) : input.watermark;
}

bool Interleaver::all_ended() const {
  return std::ranges::all_of(inputs_,
                             [](const InputClock& input) { return !input.sets_time || input.has_ended; });
}

StateTables Interleaver::tables() {
  const auto save_inputs = [this](const StateTable::Write& write) {
    write({{column_of_each(first_places(inputs_.size())), column_of_each(inputs_, &InputClock::watermark),
            column_of_each(inputs_, &InputClock::has_ended)},
           inputs_.size()});
  };
  const auto restore_inputs = [this](const Rows& part) {
    for (size_t row = 0; row < part.count; ++row) {
      const auto place = part.columns[0]->values<uint64_t>()[row];
      require_sound(place < inputs_.size());
      inputs_[place].watermark = part.columns[1]->values<Time>()[row];
      inputs_[place].has_ended = part.columns[2]->values<bool>()[row];
    }
  };
  const auto save_clock = [this](const StateTable::Write& write) {
    write(row_of_integers({clock_.watermark, clock_.newest_row, clock_.server_clock}));
  };
  const auto restore_clock = [this](const Rows& part) {
    const auto time_in = [&](size_t column) { return *part.columns[column]->values<Time>(); };
    clock_ = {time_in(0), time_in(1), time_in(2)};
  };
  return {
      {"input clocks", {TypeId::BigInt, TypeId::BigInt, TypeId::Boolean}, {}, save_inputs, restore_inputs},
      {"clock", std::vector<Type>(3, TypeId::BigInt), {}, save_clock, restore_clock}};
}

}  // namespace weir
