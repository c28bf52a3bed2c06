#include "executor/synopses/window_store.h"

namespace weir {

WindowStore::WindowStore(std::vector<Type> types, KeyLayout partition_key)
    : partition_key_(std::move(partition_key)), rows_(std::move(types)) {}

std::vector<Slot> WindowStore::store(const Rows& rows) {
  std::vector<Slot> slots = rows_.insert(rows, row_range(0, rows.count));
  links_.resize(rows_.slot_end());
  return slots;
}

std::vector<Slot> WindowStore::partitions_of(const Rows& rows) {
  if (partition_key_.empty()) return std::vector<Slot>(rows.count, 0);
  std::vector<Slot> partitions = partitions_.find_or_add(Keys(rows, partition_key_));
  queues_.resize(std::max(queues_.size(), partitions_.slot_end()));
  return partitions;
}

void WindowStore::free_popped() {
  for (const Slot row : popped_) rows_.erase(row);
  popped_.clear();
}

Rows WindowStore::contents() const {
  std::vector<Slot> slots;
  for (const Queue& queue : queues_) {
    for (Slot row = queue.oldest; row != kNoSlot; row = links_[row].next) slots.push_back(row);
  }
  return read(slots);
}

size_t WindowStore::bytes() const {
  return partitions_.bytes() + bytes_of(queues_) + rows_.bytes() + bytes_of(links_);
}

void WindowStore::save(ByteWriter& out) const {
  partitions_.save(out);
  out.put_vector(queues_);
  rows_.save(out);
  out.put_vector(links_);
}

void WindowStore::restore(ByteReader& in) {
  partitions_.restore(in);
  queues_ = in.get_vector<Queue>();
  rows_.restore(in);
  links_ = in.get_vector<Link>();
}

}  // namespace weir
