// How SlidingFrames is saved and restored.

#include <algorithm>

#include "executor/over/sliding_frames.h"

namespace weir {

StateTables SlidingFrames::tables() {
  StateTables all = {partitions_table(), rows_table()};
  std::ranges::move(accumulators_.tables(group_keys()), std::back_inserter(all));
  return all;
}

std::vector<Slot> SlidingFrames::restore_keys(const Rows& rows) {
  std::vector<Slot> keys = keys_.find_or_add(Keys(rows, key_of_all(key_types_.size(), false)));
  partitions_.resize(keys_.slot_end());
  for (const Slot key : keys) {
    if (partitions_[key].group == kNoSlot) partitions_[key].group = groups_.take();
  }
  accumulators_.grow(groups_.end());
  return keys;
}

StateTable SlidingFrames::partitions_table() {
  const auto save = [this](const StateTable::Write& write) {
    in_parts(keys_.slots(), [&](std::span<const Slot> keys) {
      const auto column = [&](const auto& value_of) {
        return column_of_each(keys, [&](Slot key) { return value_of(partitions_[key]); });
      };
      write(followed_by(keys_.read(keys, key_types_),
                        {column([](const Partition& own) { return own.place.row_number; }),
                         column([](const Partition& own) { return own.place.rank; }),
                         column([](const Partition& own) { return own.place.dense_rank; }),
                         column([](const Partition& own) { return own.latest; }),
                         column([](const Partition& own) { return own.held; })}));
    });
  };
  const auto restore = [this](const Rows& part) {
    const std::vector<Slot> keys = restore_keys(part);
    for (size_t row = 0; row < part.count; ++row) {
      const auto extra = [&](size_t c) {
        return part.columns[key_types_.size() + c]->values<int64_t>()[row];
      };
      Partition& partition = partitions_[keys[row]];
      partition.place = {extra(0), extra(1), extra(2)};
      partition.latest = extra(3);
      partition.held = extra(4);
    }
  };
  std::vector<Type> schema = key_types_;
  schema.insert(schema.end(), 5, TypeId::BigInt);
  return {"partitions", std::move(schema), first_places(key_types_.size()), save, restore};
}

std::vector<Time> SlidingFrames::time_of_each_row() const {
  std::vector<Time> times = times_;
  times.resize(rows_.slot_end());
  for (const Departure& departure : departures_) times[departure.row] = departure.time;
  return times;
}

StateTable SlidingFrames::rows_table() {
  const auto save = [this](const StateTable::Write& write) {
    const std::vector<Time> times = time_of_each_row();
    std::vector<Slot> keys;
    std::vector<Slot> rows;
    const auto flush = [&] {
      write(followed_by(side_by_side(keys_.read(keys, key_types_), rows_.store().read(rows)),
                        {column_of_each(rows, [&](Slot row) { return times[row]; })}));
      keys.clear();
      rows.clear();
    };
    for (const Slot key : keys_.slots()) {
      for (const Slot row : std::span(partitions_[key].slots).subspan(partitions_[key].first)) {
        keys.push_back(key);
        rows.push_back(row);
        if (rows.size() == kPartRows) flush();
      }
    }
    flush();
  };
  const auto restore = [this](const Rows& part) {
    const std::vector<Slot> keys = restore_keys(part);
    const Rows stored{{part.columns.begin() + std::ssize(key_types_), part.columns.end() - 1}, part.count};
    const std::vector<Slot> rows = rows_.insert(stored, row_range(0, part.count));
    const auto* times = part.columns.back()->values<Time>();
    if (over_.is_range) times_.resize(rows_.slot_end());
    for (size_t row = 0; row < part.count; ++row) {
      partitions_[keys[row]].slots.push_back(rows[row]);
      if (over_.is_range) times_[rows[row]] = times[row];
      if (has_departures()) departures_.push_back({times[row], keys[row], rows[row]});
    }
  };
  const auto finish = [this] {
    for (const Partition& partition : partitions_) require_sound(partition.held <= partition.size());
    std::ranges::stable_sort(departures_, {}, &Departure::time);
  };
  std::vector<Type> schema = key_types_;
  std::ranges::copy(rows_.store().types(), std::back_inserter(schema));
  return {"rows",
          followed_by(std::move(schema), {TypeId::BigInt}),
          first_places(key_types_.size()),
          save,
          restore,
          finish};
}

GroupKeys SlidingFrames::group_keys() {
  const auto list = [this] {
    GroupKeys::Listing listing;
    std::vector<Slot> key_of_group(groups_.end());
    for (const Slot key : keys_.slots())
      key_of_group[listing.groups.emplace_back(partitions_[key].group)] = key;
    listing.keys_of = [this, key_of_group = std::move(key_of_group)](std::span<const GroupId> groups) {
      std::vector<Slot> keys(groups.size());
      std::ranges::transform(groups, keys.begin(), [&](GroupId group) { return key_of_group[group]; });
      return keys_.read(keys, key_types_);
    };
    return listing;
  };
  const auto find_or_add = [this](const Rows& keys) {
    std::vector<GroupId> groups = restore_keys(keys);
    for (GroupId& group : groups) group = partitions_[group].group;
    return groups;
  };
  return {key_types_, first_places(key_types_.size()), list, find_or_add};
}

}  // namespace weir
