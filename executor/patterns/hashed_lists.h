#pragma once

#include <cstdint>
#include <vector>

#include "executor/state/prefetch.h"
#include "executor/state/slot_pool.h"

namespace weir {

// The ends of a list of partial matches.
struct MatchList {
  Slot first = kNoSlot;
  Slot last = kNoSlot;
};

// Lists that are named by a hash other than 0. Unlike a library's table, it lets a bucket be prefetched.
class HashedLists {
 public:
  // Empty if it is not there.
  MatchList find(uint64_t name) const { return buckets_[probe(name)].list; }
  MatchList& find_or_add(uint64_t name);
  void erase(uint64_t name);
  void prefetch_bucket(uint64_t name) const { prefetch(&buckets_[name & (buckets_.size() - 1)]); }

  size_t bytes() const { return bytes_of(buckets_); }

 private:
  struct Bucket {
    uint64_t name = 0;
    MatchList list;
  };

  size_t probe(uint64_t name) const {
    const size_t mask = buckets_.size() - 1;
    size_t at = name & mask;
    while (buckets_[at].name != name && buckets_[at].name != 0) at = (at + 1) & mask;
    return at;
  }

  std::vector<Bucket> buckets_ = std::vector<Bucket>(4);  // a power of two, at most half full
  size_t size_ = 0;
};

}  // namespace weir
