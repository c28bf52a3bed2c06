#pragma once

#include <vector>

#include "common/timeline.h"
#include "executor/synopses/key_table.h"
#include "executor/synopses/row_store.h"

namespace weir {

// The rows of a sliding window: a first-in, first-out queue for each partition.
class WindowStore final : public Synopsis {
 public:
  // With no partition columns there is one partition, 0.
  WindowStore(std::vector<Type> types, KeyLayout partition_key);

  // Stores the rows, in no queue yet.
  std::vector<Slot> store(const Rows& rows);
  std::vector<Slot> partitions_of(const Rows& rows);

  void push(Slot partition, Slot row, Time due = kEndOfTime) {
    Queue& queue = queues_[partition];
    links_[row] = {.due = due};
    (queue.size == 0 ? queue.oldest : links_[queue.newest].next) = row;
    queue.newest = row;
    ++queue.size;
  }
  // The row can be read until `free_popped`.
  Slot pop(Slot partition) {
    Queue& queue = queues_[partition];
    popped_.push_back(queue.oldest);
    queue.oldest = links_[queue.oldest].next;
    --queue.size;
    return popped_.back();
  }
  // The same for a stored row that is in no queue.
  void discard(Slot row) { popped_.push_back(row); }
  void free_popped();
  void free_if_empty(Slot partition) {
    if (size(partition) == 0) partitions_.erase(partition);
  }

  int64_t size(Slot partition) const { return queues_[partition].size; }
  // When the partition's oldest row is due to leave.
  Time next_due(Slot partition) const {
    return size(partition) == 0 ? kEndOfTime : links_[queues_[partition].oldest].due;
  }
  Rows read(std::span<const Slot> rows) const { return rows_.store().read(rows); }
  // Each partition's rows, oldest first.
  Rows contents() const;

  size_t bytes() const override;
  void save(ByteWriter& out) const override;
  void restore(ByteReader& in) override;

 private:
  struct Queue {
    Slot oldest = kNoSlot;
    Slot newest = kNoSlot;
    int64_t size = 0;
  };

  struct Link {
    Time due = kEndOfTime;
    Slot next = kNoSlot;
    uint32_t padding = 0;  // so that saved bytes are all defined
  };

  KeyLayout partition_key_;
  KeyTable partitions_;
  std::vector<Queue> queues_ = std::vector<Queue>(1);
  RowPool rows_;
  std::vector<Link> links_;
  std::vector<Slot> popped_;
};

}  // namespace weir
