#pragma once

#include <vector>

#include "common/columns/timeline.h"
#include "executor/state/slot_pool.h"
#include "executor/state/synopsis.h"

namespace weir {

// When each of some slots falls due; ties go by which was scheduled first. Putting a time off, as each row
// of a session does, touches the heap only once the old time comes up.
class DueQueue final : public Synopsis {
 public:
  void schedule(Slot slot, Time due);
  // Schedules the slot, unless it is already due later.
  void postpone(Slot slot, Time due) {
    if (!is_scheduled(slot) || items_[slot].due < due) schedule(slot, due);
  }
  void cancel(Slot slot);

  bool empty() const { return heap_.empty(); }
  Time next_due() const { return empty() ? kEndOfTime : heap_.front().due; }
  Slot next() const { return static_cast<Slot>(heap_.front().slot); }
  bool is_scheduled(Slot slot) const { return slot < items_.size() && items_[slot].turn != 0; }
  // kEndOfTime for a slot that is not scheduled.
  Time due(Slot slot) const { return is_scheduled(slot) ? items_[slot].due : kEndOfTime; }
  // In the order that breaks ties, so that scheduling them in this order gives the same queue.
  std::vector<Slot> scheduled() const;

  size_t bytes() const override { return bytes_of(heap_) + bytes_of(items_); }

 private:
  struct Entry {
    auto operator<=>(const Entry&) const = default;

    Time due;
    uint64_t turn;
    uint64_t slot;
  };

  struct Item {
    Time due = 0;
    Time queued = 0;    // the time of its entry
    uint64_t turn = 0;  // 0 unless it is scheduled
  };

  void enqueue(Slot slot);
  // Makes the first entry one that is up to date.
  void settle();

  std::vector<Entry> heap_;
  std::vector<Item> items_;
  uint64_t turns_ = 0;
};

}  // namespace weir
