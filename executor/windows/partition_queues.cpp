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

Rows PartitionQueues::contents() const {
  std::vector<Slot> slots;
  for (const Queue& queue : queues_) {
    for (Slot row = queue.oldest; row != kNoSlot; row = next_[row]) slots.push_back(row);
  }
  return read(slots);
}

size_t PartitionQueues::bytes() const {
  return partitions_.bytes() + bytes_of(queues_) + rows_.bytes() + bytes_of(next_);
}

void PartitionQueues::save(ByteWriter& out) const {
  partitions_.save(out);
  out.put_vector(queues_);
  rows_.save(out);
  out.put_vector(next_);
}

void PartitionQueues::restore(ByteReader& in) {
  partitions_.restore(in);
  queues_ = in.get_vector<Queue>();
  rows_.restore(in);
  next_ = in.get_vector<Slot>();
}

}  // namespace weir
