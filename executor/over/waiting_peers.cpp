#include "executor/over/waiting_peers.h"

#include <algorithm>
#include <utility>

namespace weir {

Batch WaitingPeers::release(const Batch& round) {
  const Timeline& arrived = *round.timeline;
  if (arrived.front().kind == StepKind::Initial) return round;

  Timeline steps;
  steps.reserve(arrived.size() + round.size());
  Changes released;
  released.reserve(round.size());
  const auto order_of = [&](RowIndex row) { return std::pair(held_[row].time, held_[row].position); };
  RowIndex row = 0;
  for (size_t next = 0, end = 0; next < arrived.size();) {
    const Arrival cause = arrived[next].cause;
    while (end < arrived.size() && arrived[end].cause == cause) ++end;
    for (; row < round.size() && round.step_of(row) < end; ++row) {
      const Step& step = arrived[round.step_of(row)];
      held_.push_back(
          {step.time, step.changes_tables() ? cause.position : Position{step.row}, round.diff_of(row)});
    }

    const Step& last = arrived[end - 1];
    const bool is_at_end = last.kind == StepKind::End;
    const size_t first = released.size();
    while (released.size() < held_.size() && (is_at_end || held_[released.size()].time < last.watermark))
      released.add(released.size(), 1, 0);
    const std::span ready = std::span(released.rows).subspan(first);
    if (!std::ranges::is_sorted(ready, {}, order_of)) std::ranges::stable_sort(ready, {}, order_of);

    // A row that is released by the cause that brought it keeps its step. Any other gets a new one.
    for (size_t i = first; i < released.size(); ++i) {
      const Held& held = held_[released.rows[i]];
      const Step own{cause, held.time, held.time, held.position, StepKind::Due};
      while (next < end - (is_at_end ? 1 : 0) && step_order(arrived[next], own) <= 0)
        steps.push_back(arrived[next++]);
      if (steps.empty() || step_order(steps.back(), own) != 0) steps.push_back(own);
      released.diffs[i] = static_cast<int8_t>(held.diff);
      released.steps[i] = steps.size() - 1;
    }
    while (next < end) steps.push_back(arrived[next++]);
  }

  Rows rows = take_rows(round.rows, released.rows);
  return released.finish(std::move(rows), share(std::move(steps)), round.boundary);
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
  return all.gather(released);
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
