#include "executor/over/waiting_peers.h"

#include <algorithm>
#include <utility>

namespace weir {

Batch WaitingPeers::release(const Batch& round) {
  const Timeline& arrived = *round.timeline;
  if (arrived.front().kind == StepKind::Initial) return round;

  const size_t earlier = held_.size();
  hold(round);
  const std::span<const StepIndex> step_of(*round.steps);
  const std::span<const Held> held(held_);
  const auto place_of = [](const Step& step) {
    return std::pair(step.time, Position{step.row});
  };  // in its cause
  const auto order_of = [&](RowIndex row) { return std::pair(held[row].time, held[row].position); };

  Timeline steps;
  steps.reserve(arrived.size() + round.size());
  Changes released;
  released.reserve(round.size());
  size_t come = 0;  // of the round's rows
  size_t gone = 0;  // of the held rows
  for (size_t next = 0, end = 0; next < arrived.size();) {
    const Arrival cause = arrived[end++].cause;
    while (end < arrived.size() && arrived[end].cause == cause) ++end;
    while (come < step_of.size() && step_of[come] < end) ++come;

    const Step& last = arrived[end - 1];
    const bool is_at_end = last.kind == StepKind::End;
    const size_t first = gone;
    for (; gone < earlier + come && (is_at_end || held[gone].time < last.watermark); ++gone)
      released.rows.push_back(gone);
    const std::span ready = std::span(released.rows).subspan(first);
    if (ready.size() > 1 && !std::ranges::is_sorted(ready, {}, order_of))
      std::ranges::stable_sort(ready, {}, order_of);

    // A row that is released by the cause that brought it keeps its step. Any other gets a new one.
    const size_t first_step = steps.size();
    for (const RowIndex row : ready) {
      const auto [time, position, diff] = held[row];
      const std::pair<Time, Position> own(time, position);
      while (next < end - (is_at_end ? 1 : 0) && place_of(arrived[next]) <= own)
        steps.push_back(arrived[next++]);
      if (steps.size() == first_step || place_of(steps.back()) != own)
        steps.emplace_back() = {cause, time, time, position, StepKind::Due};
      released.diffs.push_back(static_cast<int8_t>(diff));
      released.steps.push_back(steps.size() - 1);
    }
    while (next < end) steps.push_back(arrived[next++]);
  }

  Rows rows = take_rows(round.rows, released.rows);
  return released.finish(std::move(rows), share(std::move(steps)), round.boundary);
}

void WaitingPeers::hold(const Batch& round) {
  const size_t earlier = held_.size();
  held_.resize(earlier + round.size());
  const std::span<const Step> steps(*round.timeline);
  for (size_t row = 0; const StepIndex index : *round.steps) {
    const Step& step = steps[index];
    held_[earlier + row] = {step.time, step.changes_tables() ? step.cause.position : Position{step.row},
                            round.diff_of(row)};
    ++row;
  }
}

// `released` has the first so many of the held rows, in any order.
Rows WaitingPeers::take_rows(const Rows& arrived, const Selection& released) {
  if (released.empty()) {
    keep(arrived);
    return arrived.slice(0, 0);
  }
  parts_.push_back(arrived);
  const Rows all = concatenate(std::exchange(parts_, {}));
  part_bytes_ = 0;
  held_ = std::vector(held_.begin() + std::ssize(released), held_.end());
  keep(all.slice(released.size(), held_.size()));
  return std::ranges::is_sorted(released) ? all.slice(0, released.size()) : all.gather(released);
}

void WaitingPeers::keep(const Rows& rows) {
  if (rows.count > 0) part_bytes_ += parts_.emplace_back(rows.detached()).bytes();
}

// Restored rows come shard by shard, and only a prefix of the held rows can be released.
void WaitingPeers::sort_by_time() {
  if (std::ranges::is_sorted(held_, {}, &Held::time)) return;
  Selection order = row_range(0, held_.size());
  std::ranges::stable_sort(order, {}, [&](RowIndex row) { return held_[row].time; });
  std::ranges::stable_sort(held_, {}, &Held::time);
  part_bytes_ = 0;
  keep(concatenate(std::exchange(parts_, {})).gather(order));
}

StateTable WaitingPeers::table() {
  const auto save = [this](const StateTable::Write& write) {
    std::span<const Held> rest = held_;
    for (const Rows& part : parts_) {
      const std::span held = rest.first(part.count);
      rest = rest.subspan(part.count);
      write(followed_by(part, {column_of_each(held, &Held::time), column_of_each(held, &Held::position),
                               column_of_each(held, &Held::diff)}));
    }
  };
  const auto restore = [this](const Rows& part) {
    for (size_t row = 0; row < part.count; ++row) {
      const auto extra = [&](size_t c) { return part.columns[types_.size() + c]->values<int64_t>()[row]; };
      held_.push_back({extra(0), static_cast<Position>(extra(1)), extra(2)});
    }
    keep(first_columns(part, types_.size()));
  };
  return {"waiting rows", followed_by(types_, {TypeId::BigInt, TypeId::BigInt, TypeId::BigInt}),
          partition_,     save,
          restore,        [this] { sort_by_time(); }};
}

}  // namespace weir
