#include "executor/over/sliding_frames.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

using Kind = plan::OverCall::Kind;

plan::Columns columns_read_by_calls(const plan::Node& node) {
  plan::ColumnSet read;
  for (const plan::OverCall& call : node.as<plan::Over>()->calls) {
    read.insert(call.call.args.begin(), call.call.args.end());
    if (call.call.filter) read.insert(*call.call.filter);
  }
  plan::Columns columns = node.input().columns;
  std::erase_if(columns, [&](const plan::Column& column) { return !read.contains(column.id); });
  return columns;
}

}  // namespace

SlidingFrames::SlidingFrames(const plan::Node& node)
    : over_(*node.as<plan::Over>()),
      partition_key_(key_of(plan::indexes_of(node.input().columns, over_.partition))),
      key_types_(plan::types_at(node.input().columns, places_of(partition_key_))),
      stored_(columns_read_by_calls(node)),
      rows_(plan::types_of(stored_)),
      accumulators_(aggregates_of(over_, stored_), retraction_in(over_)),
      noted_(over_.calls.size()) {
  for (const plan::Column& column : stored_)
    stored_indexes_.push_back(plan::index_of(node.input().columns, column.id));
  for (const plan::OverCall& call : over_.calls) {
    if (call.kind == Kind::NthValue) first_kept_ = std::max<size_t>(first_kept_, call.n);
    keeps_last_ |= call.kind == Kind::LastValue;
  }
}

Rows SlidingFrames::advance(const Batch& batch, RowErrors& errors, const CheckIn& check_in) {
  const std::vector<Slot> keys = keys_.find_or_add(Keys(batch.rows, partition_key_));
  const std::vector<Slot> slots =
      rows_.insert(batch.rows.pick_columns(stored_indexes_), row_range(0, batch.size()));
  partitions_.resize(keys_.slot_end());
  if (over_.is_range) times_.resize(rows_.slot_end());
  moves_.reserve(2 * batch.size());
  take_all(batch, keys, slots);
  Rows values = results(errors, check_in);

  for (const Slot row : dropped_rows_) rows_.erase(row);
  dropped_rows_.clear();
  accumulators_.clear(dropped_groups_);
  for (const GroupId group : std::exchange(dropped_groups_, {})) groups_.give_back(group);
  for (const Slot key : std::exchange(emptied_, {})) {
    if (partitions_[key].group == kNoSlot) keys_.erase(key);
  }
  return values;
}

[[gnu::flatten]] void SlidingFrames::take_all(const Batch& batch, std::span<const Slot> keys,
                                              std::span<const Slot> slots) {
  std::vector<Time> times(batch.size());
  for (size_t row = 0; row < times.size(); ++row) times[row] = (*batch.timeline)[batch.step_of(row)].time;
  for (size_t row = 0; row < times.size(); ++row) {
    if (batch.diff_of(row) == kForget) {
      reset(keys[row]);
      dropped_rows_.push_back(slots[row]);
    } else {
      take(keys[row], slots[row], times[row]);
    }
    if (!over_.waits_for_peers || row + 1 == times.size() || times[row + 1] != times[row]) note_frames();
  }
}

void SlidingFrames::take(Slot key, Slot row, Time time) {
  const std::optional<int64_t> start = over_.start.distance;
  const int64_t end = *over_.end.distance;
  // Rows leave as time passes, also from partitions that have gone quiet.
  for (; !departures_.empty() && departures_.front().time < saturating_add(time, *start);
       departures_.pop_front()) {
    const Slot quiet = departures_.front().partition;
    leave(partitions_[quiet], departures_.front().row);
    if (partitions_[quiet].size() == 0) reset(quiet);
  }

  Partition& partition = partitions_[key];
  const bool is_new = partition.group == kNoSlot;
  if (is_new) partition.group = groups_.take();
  partition.place.advance(std::exchange(partition.latest, time) == time && !is_new);
  partition.slots.push_back(row);
  if (over_.is_range) {
    if (end != 0) times_[row] = time;
    if (start) departures_.emplace_back() = {time, key, row};
    if (end == 0) enter(partition, row);
    while (partition.held < partition.size() &&
           times_[partition.at(partition.held)] <= saturating_add(time, end))
      enter(partition, partition.at(partition.held));
  } else {
    if (start && std::cmp_greater(partition.size() - 1, -*start)) leave(partition, partition.at(0));
    if (std::cmp_greater(partition.size() - partition.held, -end))
      enter(partition, end == 0 ? row : partition.at(partition.held));
  }
  note_places(partition);
  unread_.push_back(key);
}

void SlidingFrames::enter(Partition& partition, Slot row) {
  moves_.move(row, partition.group, 1);
  ++partition.held;
  // No row leaves an unbounded frame, so it need keep only those that a call may pick.
  if (!over_.start.distance && partition.held > first_kept_ + (keeps_last_ ? 1 : 0))
    drop(partition, first_kept_, partition.at(first_kept_));
}

void SlidingFrames::leave(Partition& partition, Slot row) {
  if (partition.held > 0) moves_.move(row, partition.group, -1);
  drop(partition, 0, row);
}

void SlidingFrames::drop(Partition& partition, size_t place, Slot row) {
  dropped_rows_.push_back(row);
  const auto first = partition.slots.begin() + partition.first;
  const auto dropped = first + static_cast<ptrdiff_t>(place);
  if (place > 0) std::move_backward(first, dropped, dropped + 1);
  if (partition.held > 0) --partition.held;
  if (++partition.first < partition.size()) return;
  partition.slots.erase(partition.slots.begin(), partition.slots.begin() + std::exchange(partition.first, 0));
}

[[gnu::noinline]] void SlidingFrames::reset(Slot key) {
  const Partition partition = std::exchange(partitions_[key], {});
  dropped_rows_.insert(dropped_rows_.end(), partition.slots.begin() + partition.first, partition.slots.end());
  if (partition.group != kNoSlot) dropped_groups_.push_back(partition.group);
  emptied_.push_back(key);
}

void SlidingFrames::note_places(const Partition& partition) {
  for (size_t c = 0; c < noted_.size(); ++c) {
    if (over_.calls[c].counts_places()) noted_[c].push_back(partition.place.of(over_.calls[c].kind));
  }
}

void SlidingFrames::note_frames() {
  for (const Slot key : unread_) {
    const Partition& partition = partitions_[key];
    moves_.read(partition.group);
    for (size_t c = 0; c < noted_.size(); ++c) {
      const plan::OverCall& call = over_.calls[c];
      if (call.counts_places() || call.kind == Kind::Aggregate) continue;
      const int64_t n = call.kind == Kind::LastValue ? partition.held : call.n;
      noted_[c].push_back(n >= 1 && n <= partition.held ? partition.at(n - 1) : kNoSlot);
    }
  }
  unread_.clear();
}

Rows SlidingFrames::results(RowErrors& errors, const CheckIn& check_in) {
  FrameMoves moves = std::exchange(moves_, {});
  accumulators_.grow(groups_.end());
  const Rows moved = rows_.store().read(moves.rows);
  const Rows aggregates = std::move(moves).fold(moved, accumulators_, errors, check_in);
  Rows values{.count = aggregates.count};
  auto next_aggregate = aggregates.columns.begin();
  for (size_t c = 0; c < noted_.size(); ++c) {
    const plan::OverCall& call = over_.calls[c];
    const std::vector<int64_t> noted = std::exchange(noted_[c], {});
    if (call.kind == Kind::Aggregate) {
      values.columns.push_back(*next_aggregate++);
    } else if (call.counts_places()) {
      Column places(TypeId::BigInt, noted.size());
      std::ranges::copy(noted, places.values<int64_t>());
      values.columns.push_back(share(std::move(places)));
    } else {
      const std::vector<Slot> slots(noted.begin(), noted.end());
      values.columns.push_back(
          rows_.store().read(slots, plan::indexes_of(stored_, call.call.args)).columns[0]);
    }
  }
  return values;
}

size_t SlidingFrames::bytes() const {
  return keys_.bytes() + bytes_of(partitions_) + rows_.bytes() + 2 * rows_.size() * sizeof(Slot) +
         bytes_of(times_) + departures_.size() * sizeof(Departure) + groups_.bytes() + accumulators_.bytes();
}

}  // namespace weir
