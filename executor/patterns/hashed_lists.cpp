#include "executor/patterns/hashed_lists.h"

#include <utility>

namespace weir {

MatchList& HashedLists::find_or_add(uint64_t name) {
  if (2 * size_ >= buckets_.size()) {
    for (const Bucket& bucket : std::exchange(buckets_, std::vector<Bucket>(2 * buckets_.size()))) {
      if (bucket.name != 0) buckets_[probe(bucket.name)] = bucket;
    }
  }
  Bucket& bucket = buckets_[probe(name)];
  if (std::exchange(bucket.name, name) == 0) ++size_;
  return bucket.list;
}

// The buckets after it are put in again, since it may have been in their way.
void HashedLists::erase(uint64_t name) {
  const size_t mask = buckets_.size() - 1;
  size_t at = probe(name);
  buckets_[at] = {};
  --size_;
  for (at = (at + 1) & mask; buckets_[at].name != 0; at = (at + 1) & mask) {
    const Bucket moved = std::exchange(buckets_[at], {});
    buckets_[probe(moved.name)] = moved;
  }
}

}  // namespace weir
