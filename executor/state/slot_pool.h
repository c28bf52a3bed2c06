#pragma once

#include <cstdint>
#include <vector>

#include "common/columns/rows.h"

namespace weir {

// A small number that names a stored row or key, and indexes the arrays that go with it.
using Slot = uint32_t;
inline constexpr Slot kNoSlot = kNoRow;

// Hands out slots, reusing freed ones first so that those arrays stay dense.
class SlotPool {
 public:
  Slot take() {
    if (free_.empty()) {
      WEIR_ASSERT(end_ < kNoSlot);
      return end_++;
    }
    const Slot slot = free_.back();
    free_.pop_back();
    return slot;
  }
  // A freed slot that `take` will give after a few others, to prefetch for; or kNoSlot.
  Slot upcoming() const {
    constexpr size_t kAhead = 8;
    return free_.size() < kAhead ? kNoSlot : free_[free_.size() - kAhead];
  }
  void give_back(Slot slot) { free_.push_back(slot); }

  // Every slot handed out so far is below this.
  size_t end() const { return end_; }
  size_t in_use() const { return end_ - free_.size(); }
  size_t bytes() const { return free_.capacity() * sizeof(Slot); }

 private:
  Slot end_ = 0;
  std::vector<Slot> free_;
};

// About what a std::map or std::set takes for a small entry.
inline constexpr size_t kTreeNodeBytes = 64;

template <class T>
size_t bytes_of(const std::vector<T>& values) {
  return values.capacity() * sizeof(T);
}

}  // namespace weir
