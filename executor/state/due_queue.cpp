#include "executor/state/due_queue.h"

#include <algorithm>

namespace weir {

void DueQueue::schedule(Slot slot, Time due) {
  if (slot >= items_.size()) items_.resize(slot + 1);
  Item& item = items_[slot];
  const bool is_new = item.turn == 0;
  if (is_new) item.turn = ++turns_;
  item.due = due;
  if (is_new || due < item.queued) enqueue(slot);
  if (next() == slot) settle();
}

void DueQueue::cancel(Slot slot) {
  if (!is_scheduled(slot)) return;
  items_[slot] = {};
  settle();
}

void DueQueue::enqueue(Slot slot) {
  Item& item = items_[slot];
  item.queued = item.due;
  heap_.push_back({item.due, item.turn, slot});
  std::ranges::push_heap(heap_, std::greater());
}

void DueQueue::settle() {
  while (!empty()) {
    const Entry first = heap_.front();
    const Item& item = items_[first.slot];
    const bool is_current = item.turn == first.turn && item.queued == first.due;
    if (is_current && item.due == first.due) return;
    std::ranges::pop_heap(heap_, std::greater());
    heap_.pop_back();
    if (is_current) enqueue(first.slot);
  }
}

std::vector<Slot> DueQueue::scheduled() const {
  std::vector<Slot> slots;
  for (Slot slot = 0; slot < items_.size(); ++slot) {
    if (is_scheduled(slot)) slots.push_back(slot);
  }
  std::ranges::sort(slots, {}, [&](Slot slot) { return items_[slot].turn; });
  return slots;
}

}  // namespace weir
