#include "executor/over/sorted_partitions.h"

#include <tuple>

namespace weir {
namespace {

using Entry = RankTree::Entry;

Entry entry_for(std::string_view key) {
  uint64_t words[2] = {};
  if (key.size() >= sizeof words) {
    std::memcpy(words, key.data(), sizeof words);
  } else {
    key.copy(reinterpret_cast<char*>(words), key.size());
  }
  return {__builtin_bswap64(words[0]), static_cast<uint32_t>(__builtin_bswap64(words[1]) >> 32), kNoSlot};
}

auto prefix_of(const Entry& entry) { return std::tie(entry.head, entry.tail); }

}  // namespace

SortedPartitions::SortedPartitions(const std::vector<Type>& types, Shape shape)
    : shape_(std::move(shape)), total_order_(shape_.order), rows_(types) {
  std::ranges::copy(key_of_all(types.size(), true), std::back_inserter(total_order_));
}

const std::vector<Slot>& SortedPartitions::stage(const Batch& batch) {
  staged_partitions_ = partition_keys_.find_or_add(Keys(batch.rows, shape_.partition));
  partitions_.resize(partition_keys_.slot_end());

  KeyLayout leading = total_order_;
  leading.resize(std::min<size_t>(leading.size(), 2));  // as a rule, enough to fill an entry
  const Keys keys(batch.rows, leading);
  staged_.resize(batch.size());
  Selection stored;
  stored.reserve(batch.size());
  for (size_t row = 0; row < batch.size(); ++row) {
    staged_[row] = entry_for(keys[row]);
    const RankTree& rows = partitions_[staged_partitions_[row]];
    // With rows to forget, a partition that is full may not stay so.
    const bool is_full = !batch.diffs && rows.size() > 0 && rows.size() >= shape_.kept_rows;
    if (batch.diff_of(row) == kForget) {
      emptied_.push_back(staged_partitions_[row]);
    } else if (!is_full || prefix_of(staged_[row]) <= prefix_of(rows[rows.size() - 1])) {
      stored.push_back(row);
    }
  }
  const std::vector<Slot> slots = rows_.insert(batch.rows, stored);
  for (size_t i = 0; i < stored.size(); ++i) staged_[stored[i]].row = slots[i];
  return staged_partitions_;
}

size_t SortedPartitions::count_up_to(size_t row) const {
  const Entry own = staged_[row];
  return partitions_[staged_partitions_[row]].count_leading([&](const Entry& entry) {
    if (prefix_of(entry) != prefix_of(own)) return prefix_of(entry) < prefix_of(own);
    return rows_.store().compare(entry.row, own.row, total_order_) <= 0;
  });
}

SortedPartitions::Change SortedPartitions::add(size_t row) {
  const size_t place = count_up_to(row);
  partitions_[staged_partitions_[row]].insert(place, staged_[row]);
  return {place, staged_[row].row};
}

SortedPartitions::Change SortedPartitions::remove(size_t row) {
  const size_t end = count_up_to(row);
  WEIR_ASSERT(end > 0);
  RankTree& rows = partitions_[staged_partitions_[row]];
  const Entry leaving = rows.erase(end - 1);
  WEIR_ASSERT(prefix_of(leaving) == prefix_of(staged_[row]));
  removed_.push_back(leaving.row);
  removed_.push_back(staged_[row].row);
  if (rows.size() == 0) emptied_.push_back(staged_partitions_[row]);
  return {end - 1, leaving.row};
}

void SortedPartitions::cut(Slot partition, size_t count) {
  RankTree& rows = partitions_[partition];
  while (rows.size() > count) removed_.push_back(rows.erase(rows.size() - 1).row);
  if (count == 0) emptied_.push_back(partition);
}

void SortedPartitions::finish() {
  for (const Slot row : removed_) rows_.erase(row);
  removed_.clear();
  for (const Slot partition : emptied_) {
    if (partitions_[partition].size() > 0) continue;
    partitions_[partition] = {};
    partition_keys_.erase(partition);
  }
  emptied_.clear();
}

void SortedPartitions::clear() {
  for (Slot partition = 0; emptied_.size() < partition_keys_.size(); ++partition) {
    if (partition_keys_.holds(partition)) cut(partition, 0);
  }
  finish();
}

size_t SortedPartitions::bytes() const {
  // A tree's arrays are about two thirds full.
  return rows_.bytes() + rows_.size() * sizeof(Entry) * 3 / 2 + partition_keys_.bytes() +
         bytes_of(partitions_);
}

StateTable SortedPartitions::table() {
  const auto save = [this](const StateTable::Write& write) {
    in_parts(rows_.store().filled_slots(), [&](std::span<const Slot> slots) { write(read(slots)); });
  };
  const auto restore = [this](const Rows& part) {
    const std::vector<Slot>& partitions = stage({.rows = part});
    for (size_t row = 0; row < part.count; ++row) {
      if (is_dropped(row)) continue;
      add(row);
      trim(partitions[row]);
    }
    finish();
  };
  return {"rows", rows_.store().types(), places_of(shape_.partition), save, restore};
}

}  // namespace weir
