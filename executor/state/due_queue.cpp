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
  if (slot >= items_.size() || items_[slot].turn == 0) return;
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

void DueQueue::save(ByteWriter& out) const {
  out.put_vector(heap_);
  out.put_vector(items_);
  out.put(turns_);
}

void DueQueue::restore(ByteReader& in) {
  heap_ = in.get_vector<Entry>();
  items_ = in.get_vector<Item>();
  turns_ = in.get<uint64_t>();
}

}  // namespace weir
