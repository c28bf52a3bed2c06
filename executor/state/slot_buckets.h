#pragma once

#include <utility>
#include <vector>

#include "executor/state/slot_pool.h"

namespace weir {

// The buckets of a flat hash table with linear probing. They lead from a hash to slots, and know no keys.
class SlotBuckets {
 public:
  struct Bucket {
    uint32_t hash = 0;
    Slot slot = kNoSlot;
  };

  // The first bucket of that hash whose slot passes the test, or else the empty one where a new slot belongs.
  template <class Test>
  [[gnu::always_inline]] size_t probe(uint32_t hash, const Test& test) const {
    const size_t mask = buckets_.size() - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
      const Bucket bucket = buckets_[at];
      if (bucket.slot == kNoSlot || (bucket.hash == hash && test(bucket.slot))) return at;
    }
  }
  Bucket& operator[](size_t at) { return buckets_[at]; }
  const Bucket& operator[](size_t at) const { return buckets_[at]; }
  // Where a probe begins.
  const Bucket& home_of(uint32_t hash) const { return buckets_[hash & (buckets_.size() - 1)]; }

  // To be called after each bucket that is filled, with the number that now are.
  void make_room(size_t filled) {
    if (filled * 2 > buckets_.size()) grow();
  }
  void erase(uint32_t hash, Slot slot) {
    const size_t mask = buckets_.size() - 1;
    size_t hole = hash & mask;
    while (buckets_[hole].slot != slot) hole = (hole + 1) & mask;
    // Later buckets move back into the hole, so that slots coming and going leave no tombstones.
    for (size_t at = (hole + 1) & mask; buckets_[at].slot != kNoSlot; at = (at + 1) & mask) {
      if (((at - buckets_[at].hash) & mask) >= ((at - hole) & mask)) {
        buckets_[hole] = buckets_[at];
        hole = at;
      }
    }
    buckets_[hole] = {};
  }

  // Whether they are so few that a prefetch would be wasted.
  bool fit_in_cache() const { return buckets_.size() <= kCachedBuckets; }
  size_t bytes() const { return bytes_of(buckets_); }

 private:
  static constexpr size_t kCachedBuckets = 4096;

  // The old buckets are read in order, so the new ones are written almost in order.
  [[gnu::noinline]] void grow() {
    for (const Bucket bucket : std::exchange(buckets_, std::vector<Bucket>(2 * buckets_.size()))) {
      if (bucket.slot != kNoSlot) buckets_[probe(bucket.hash, [](Slot) { return false; })] = bucket;
    }
  }

  std::vector<Bucket> buckets_ = std::vector<Bucket>(8);  // a power of two, at most half full
};

}  // namespace weir
