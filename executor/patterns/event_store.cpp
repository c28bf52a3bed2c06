#include "executor/patterns/event_store.h"

namespace weir {

std::vector<Slot> EventStore::insert(const Rows& rows, std::span<const RowIndex> picks) {
  inserted_ = insert_unheld(rows, picks);
  for (const Slot event : inserted_) hold(event);
  return inserted_;
}

std::vector<Slot> EventStore::insert_unheld(const Rows& rows, std::span<const RowIndex> picks) {
  std::vector<Slot> events = rows_.insert(rows, picks);
  holders_.resize(rows_.slot_end());
  comparands_.resize(rows_.slot_end() * width_);
  return events;
}

void EventStore::set_comparand(Slot event, size_t which, std::string_view key) {
  comparands_[event * width_ + which] = key;
  comparand_bytes_ += key.size();
}

void EventStore::finish_round() {
  for (const Slot event : inserted_) release(event);
  inserted_.clear();
}

void EventStore::erase(Slot event) {
  rows_.erase(event);
  for (std::string& key : std::span(comparands_).subspan(event * width_, width_)) {
    comparand_bytes_ -= key.size();
    key.clear();
    if (key.capacity() > std::string().capacity()) key.shrink_to_fit();
  }
}

size_t EventStore::bytes() const {
  return rows_.bytes() + bytes_of(holders_) + bytes_of(comparands_) + comparand_bytes_;
}

}  // namespace weir
