#include "executor/windows/partition_queues.h"

namespace weir {

PartitionQueues::PartitionQueues(std::vector<Type> types, KeyLayout partition_key)
    : partition_key_(std::move(partition_key)), rows_(std::move(types)) {}

std::vector<Slot> PartitionQueues::store(const Rows& rows) {
  std::vector<Slot> slots = rows_.insert(rows, row_range(0, rows.count));
  next_.resize(rows_.slot_end());
  return slots;
}

std::vector<Slot> PartitionQueues::partitions_of(const Rows& rows) {
  std::vector<Slot> partitions = partitions_.find_or_add(Keys(rows, partition_key_));
  queues_.resize(partitions_.slot_end());
  return partitions;
}

void PartitionQueues::free_popped() {
  for (const Slot row : popped_) rows_.erase(row);
  popped_.clear();
}

std::vector<Slot> PartitionQueues::slots_in_order() const {
  std::vector<Slot> slots;
  for (const Queue& queue : queues_) {
    for (Slot row = queue.oldest; row != kNoSlot; row = next_[row]) slots.push_back(row);
  }
  return slots;
}

size_t PartitionQueues::bytes() const {
  return partitions_.bytes() + bytes_of(queues_) + rows_.bytes() + bytes_of(next_);
}

StateTable PartitionQueues::table() {
  const auto save = [this](const StateTable::Write& write) {
    in_parts(slots_in_order(), [&](std::span<const Slot> slots) { write(read(slots)); });
  };
  const auto restore = [this](const Rows& part) {
    const std::vector<Slot> slots = store(part);
    const std::vector<Slot> partitions = partitions_of(part);
    for (size_t row = 0; row < part.count; ++row) push(partitions[row], slots[row]);
  };
  return {"rows", rows_.store().types(), places_of(partition_key_), save, restore};
}

}  // namespace weir
