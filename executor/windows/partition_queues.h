#pragma once

#include <algorithm>
#include <vector>

#include "executor/state/key_table.h"
#include "executor/state/row_store.h"

namespace weir {

// The rows of a partitioned window: a first-in, first-out queue for each partition.
class PartitionQueues final : public Synopsis {
 public:
  PartitionQueues(std::vector<Type> types, KeyLayout partition_key);

  // Stores the rows, in no queue yet.
  std::vector<Slot> store(const Rows& rows);
  std::vector<Slot> partitions_of(const Rows& rows);

  void push(Slot partition, Slot row) {
    Queue& queue = queues_[partition];
    next_[row] = kNoSlot;
    (queue.size == 0 ? queue.oldest : next_[queue.newest]) = row;
    queue.newest = row;
    ++queue.size;
  }
  // The row can be read until `free_popped`.
  Slot pop(Slot partition) {
    Queue& queue = queues_[partition];
    popped_.push_back(queue.oldest);
    queue.oldest = next_[queue.oldest];
    --queue.size;
    return popped_.back();
  }
  // Lets `free_popped` free a stored row that is in no queue.
  void discard(Slot row) { popped_.push_back(row); }
  void free_popped();
  void free_if_empty(Slot partition) {
    if (size(partition) == 0) partitions_.erase(partition);
  }

  int64_t size(Slot partition) const { return queues_[partition].size; }
  size_t partition_end() const { return queues_.size(); }
  int64_t longest() const { return queues_.empty() ? 0 : std::ranges::max(queues_, {}, &Queue::size).size; }
  Rows read(std::span<const Slot> rows) const { return rows_.store().read(rows); }
  // Each partition's rows, oldest first.
  Rows contents() const { return read(slots_in_order()); }

  size_t bytes() const override;
  // Columns: those of the rows. Each partition's oldest is first.
  StateTable table();

 private:
  struct Queue {
    Slot oldest = kNoSlot;
    Slot newest = kNoSlot;
    int64_t size = 0;
  };

  std::vector<Slot> slots_in_order() const;

  KeyLayout partition_key_;
  KeyTable partitions_;
  std::vector<Queue> queues_;
  RowPool rows_;
  std::vector<Slot> next_;
  std::vector<Slot> popped_;
};

}  // namespace weir
