#pragma once

#include <span>
#include <vector>

#include "common/columns/batch.h"
#include "executor/state/key_table.h"
#include "executor/state/row_store.h"

namespace weir {

// Distinct rows, each with a slot and a count: the groups of an aggregate, or a bag of rows.
class CountedRows final : public Synopsis {
 public:
  // With `exact`, rows that are equal but not identical stay apart; without, the first stands for all.
  CountedRows(const std::vector<Type>& types, bool exact);

  // The slot of each row. A new one has a count of zero.
  std::vector<Slot> find_or_add(const Rows& rows);
  std::vector<Slot> find(const Rows& rows) const { return table_.find(Keys(rows, layout_)); }
  // Does nothing if the slot is already free.
  void erase(Slot slot);
  // Each slot must be in use, and be named once.
  void erase(std::span<const Slot> slots);

  int64_t& count(Slot slot) { return counts_[slot]; }
  int64_t count(Slot slot) const { return counts_[slot]; }
  bool holds(Slot slot) const { return table_.holds(slot); }
  std::vector<Slot> slots() const { return table_.slots(); }
  const RowStore& store() const { return store_; }
  size_t size() const { return table_.size(); }
  size_t slot_end() const { return table_.slot_end(); }

  // As a bag: applies the batch's changes, or with a `sign` of -1 takes them back. Returns the rows' slots.
  std::vector<Slot> apply(const Batch& batch, int sign = 1);
  // Each row as many times as its count.
  Rows contents() const;

  size_t bytes() const override { return table_.bytes() + store_.bytes() + bytes_of(counts_); }
  // Columns: the row, which is the key, and its count.
  StateTable table(std::string role);

 private:
  KeyLayout layout_;
  KeyTable table_;
  RowStore store_;
  std::vector<int64_t> counts_;
};

}  // namespace weir
