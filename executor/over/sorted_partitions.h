#pragma once

#include <vector>

#include "common/columns/batch.h"
#include "executor/state/key_table.h"
#include "executor/state/rank_tree.h"
#include "executor/state/row_store.h"

namespace weir {

// Each partition's rows in order, with ties broken by all the columns.
// A batch's rows are staged together, then applied one by one. A removed row can be read until `finish`.
class SortedPartitions final : public Synopsis {
 public:
  struct Shape {
    KeyLayout partition;
    KeyLayout order;
    // If no row is ever retracted, those after so many can be dropped.
    size_t kept_rows = SIZE_MAX;
  };

  // Where a row has come or gone.
  struct Change {
    size_t place;
    Slot row;
  };

  SortedPartitions(const std::vector<Type>& types, Shape shape);

  // The partition of each row.
  const std::vector<Slot>& stage(const Batch& batch);
  // Whether a staged row is known to come after all that are kept. It need not be applied.
  bool is_dropped(size_t row) const { return staged_[row].row == kNoSlot; }
  // `row` is the place of a staged row in its batch.
  Change add(size_t row);
  Change remove(size_t row);
  // Removes a partition's rows after the first `count`.
  void cut(Slot partition, size_t count);
  void trim(Slot partition) { cut(partition, shape_.kept_rows); }
  void finish();
  void clear();

  const RankTree& rows_of(Slot partition) const { return partitions_[partition]; }
  bool are_peers(Slot a, Slot b) const { return rows_.store().compare(a, b, shape_.order) == 0; }
  Rows read(std::span<const Slot> rows) const { return rows_.store().read(rows); }

  size_t bytes() const override;
  // Columns: those of the rows.
  StateTable table();

 private:
  // The number of rows that are before a staged one, or identical to it.
  size_t count_up_to(size_t row) const;

  Shape shape_;
  KeyLayout total_order_;
  RowPool rows_;
  KeyTable partition_keys_;
  std::vector<RankTree> partitions_;

  std::vector<Slot> staged_partitions_;
  std::vector<RankTree::Entry> staged_;
  std::vector<Slot> removed_;
  std::vector<Slot> emptied_;
};

}  // namespace weir
