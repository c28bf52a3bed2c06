#pragma once

#include <vector>

#include "executor/state/counted_rows.h"

namespace weir {

// Distinct rows, each with how often the left and the right side of a set operation hold it.
class RowCounts final : public Synopsis {
 public:
  explicit RowCounts(const std::vector<Type>& types) : rows_(types, false) {}

  std::vector<Slot> find_or_add(const Rows& rows) {
    std::vector<Slot> slots = rows_.find_or_add(rows);
    right_counts_.resize(rows_.slot_end());
    return slots;
  }
  int64_t& left(Slot slot) { return rows_.count(slot); }
  int64_t& right(Slot slot) { return right_counts_[slot]; }
  void free_if_unused(Slot slot) {
    if (left(slot) == 0 && right(slot) == 0) rows_.erase(slot);
  }
  const RowStore& store() const { return rows_.store(); }

  size_t bytes() const override { return rows_.bytes() + bytes_of(right_counts_); }
  // Columns: the row, which is the key, and its left and right counts.
  StateTable table();

 private:
  CountedRows rows_;
  std::vector<int64_t> right_counts_;
};

}  // namespace weir
