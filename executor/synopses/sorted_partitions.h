#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/batch.h"
#include "executor/synopses/key_table.h"
#include "executor/synopses/row_store.h"

namespace weir {

// Each partition's rows in order. A round's rows are staged together, then applied one by one.
class SortedPartitions final : public Synopsis {
 public:
  struct Shape {
    KeyLayout partition;
    KeyLayout order;
    // Only the rows that have at most this rank, or dense rank, are listed.
    int64_t places = INT64_MAX;
    bool dense = false;
    bool retracts = false;  // if not, the others can never come back, and are not kept
  };

  SortedPartitions(const std::vector<Type>& types, Shape shape);

  // The partition of each row.
  const std::vector<Slot>& stage(const Batch& round);
  void apply(size_t row, int8_t diff);
  // Appends the partition's rows, which can be read until `finish_round`.
  void list(Slot partition, std::vector<Slot>& rows);
  Rows read(std::span<const Slot> rows) const { return rows_.store().read(rows); }
  void finish_round();

  size_t bytes() const override;
  void save(ByteWriter& out) const override;
  void restore(ByteReader& in) override;

 private:
  struct Row {
    Slot slot;
    uint32_t order_bytes;  // the start of its key, which its peers share
  };
  using Order = std::pmr::multimap<std::pmr::string, Row, std::less<>>;

  void erase_from(Order& order, Order::iterator first);

  Shape shape_;
  KeyLayout whole_row_;
  Arena arena_;
  RowPool rows_;
  KeyTable partition_keys_;
  std::vector<std::unique_ptr<Order>> partitions_;

  std::vector<Slot> staged_partitions_;
  std::vector<Slot> staged_rows_;
  std::optional<Keys> staged_orders_;
  std::optional<Keys> staged_values_;
  std::vector<Slot> removed_;
};

}  // namespace weir
