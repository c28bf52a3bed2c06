#pragma once

#include <vector>

#include "executor/state/rank_tree.h"
#include "executor/state/row_store.h"

namespace weir {

// Some rows of a RowStore, in the order of some of their columns. It keeps their slots, and no copy of a key.
// A row must not change while it is listed.
class OrderedIndex {
 public:
  // About what a row costs, since a node of the tree may be half empty.
  static constexpr size_t kRowBytes = 32;

  OrderedIndex(const RowStore& store, KeyLayout layout, std::span<const Slot> rows);

  void insert(Slot row);
  void erase(Slot row);

  const KeyLayout& layout() const { return layout_; }
  size_t size() const { return tree_.size(); }
  // How many rows come before a bound, which has a value for each of the first columns of the layout. Rows
  // that are equal to it in those count only with `and_equal`.
  size_t count_before(std::span<const Cell> bound, bool and_equal) const;
  // Appends the rows from place `first` up to `end`.
  void list(size_t first, size_t end, std::vector<Slot>& rows) const { tree_.list(first, end - first, rows); }

  size_t bytes() const { return size() * kRowBytes; }

 private:
  RankTree::Entry entry_for(Cell first_column, Slot row) const;
  RankTree::Entry entry_for(Slot row) const { return entry_for(store_.at(row, layout_[0].index), row); }
  bool precedes(const RankTree::Entry& a, const RankTree::Entry& b) const;

  const RowStore& store_;
  KeyLayout layout_;
  RankTree tree_;
};

}  // namespace weir
