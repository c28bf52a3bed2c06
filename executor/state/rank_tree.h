#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "executor/state/slot_pool.h"

namespace weir {

// A list of stored rows in which one is read, added or removed at any place in logarithmic time: a B-tree
// that counts the rows below each node. A short list is one array.
class RankTree {
 public:
  struct Entry {
    // The start of the row's key, which settles most comparisons.
    uint64_t head;
    uint32_t tail;
    Slot row;
  };

  size_t size() const { return inner_ ? inner_->size : entries_.size(); }
  const Entry& operator[](size_t place) const {
    const RankTree* node = this;
    while (node->inner_) node = &node->inner_->children[node->child_at(place)];
    return node->entries_[place];
  }
  // The number of leading entries that pass the test, which all those after them fail.
  template <class Test>
  size_t count_leading(const Test& test) const;
  // Appends the rows of the entries from place `first` on, `count` at most.
  void list(size_t first, size_t count, std::vector<Slot>& rows) const;

  void insert(size_t place, Entry entry);
  Entry erase(size_t place);

 private:
  static constexpr size_t kMostEntries = 64;

  struct Inner {
    std::vector<RankTree> children;
    size_t size = 0;
  };

  // The child that has this place, or else the last. `place` becomes the place in that child.
  size_t child_at(size_t& place) const;
  void insert_below(size_t place, Entry entry);
  Entry erase_below(size_t place);
  void split_child(size_t index);

  std::vector<Entry> entries_;  // of an inner node, each child's first
  std::unique_ptr<Inner> inner_;
};

template <class Test>
size_t RankTree::count_leading(const Test& test) const {
  size_t count = 0;
  for (const RankTree* node = this;;) {
    const size_t passed = std::ranges::partition_point(node->entries_, test) - node->entries_.begin();
    if (!node->inner_ || passed == 0) return count + passed;
    for (size_t child = 0; child + 1 < passed; ++child) count += node->inner_->children[child].size();
    node = &node->inner_->children[passed - 1];
  }
}

}  // namespace weir
