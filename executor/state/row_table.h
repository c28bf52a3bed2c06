#pragma once

#include <list>
#include <span>
#include <vector>

#include "executor/state/ordered_index.h"
#include "executor/state/slot_buckets.h"

namespace weir {

// A bag of rows, each stored once with its number of copies, and hashed by its key. A row that takes the
// place of another with its key is written over it. Several rows may share a key, but are then slow to
// change.
class RowTable {
 public:
  // With no key, rows are hashed whole.
  RowTable(const std::vector<Type>& types, std::vector<size_t> key);

  // Adds so many copies of each row in turn, or takes them away. Returns the rows' slots.
  std::vector<Slot> add(const Rows& rows, std::span<const int64_t> copies);

  // The slot of each row, or kNoSlot.
  std::vector<Slot> find_identical(const Rows& rows) const;
  // `keys` has the key's columns. The first gives a slot or kNoSlot for each, and the second every row.
  std::vector<Slot> find_by_key(const Rows& keys) const;
  void list_by_key(const Rows& keys, std::vector<Slot>& slots) const;

  // The index follows every later change.
  const OrderedIndex& add_index(KeyLayout layout);
  void drop_index(const OrderedIndex& index);

  const std::vector<size_t>& key() const { return key_; }
  const RowStore& store() const { return store_; }
  // Zero for a slot that is free.
  int64_t copies(Slot slot) const { return copies_[slot]; }
  size_t distinct_rows() const { return slots_.in_use(); }
  int64_t rows() const { return rows_; }
  size_t slot_end() const { return slots_.end(); }
  std::vector<Slot> slots() const;

  // Without its indexes.
  size_t bytes() const { return store_.bytes() + buckets_.bytes() + slots_.bytes() + bytes_of(copies_); }

 private:
  std::vector<uint32_t> hashes_of(const Rows& rows) const;
  void prefetch(std::span<const uint32_t> hashes, size_t row) const;
  Slot find_or_add(const Cells& cells, size_t row, uint32_t hash);
  void overwrite(Slot slot, const Cells& cells, size_t row);
  bool has_key(Slot slot, const Cells& keys, size_t row) const;

  std::vector<size_t> key_;
  RowStore store_;
  SlotBuckets buckets_;
  SlotPool slots_;
  std::vector<int64_t> copies_;
  int64_t rows_ = 0;
  std::list<OrderedIndex> indexes_;
};

}  // namespace weir
