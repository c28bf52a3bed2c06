#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/memory.h"
#include "engine/entries/saved.h"
#include "executor/state/row_table.h"

namespace weir {

// The contents of a table or materialized view, with their indexes.
class TableRows {
 public:
  using Part = saved::CountedPart;  // a relation is the sum of its scan's parts

  TableRows(const std::vector<Type>& types, std::vector<size_t> key) : table_(types, std::move(key)) {}

  // In a step, a key's old row is removed before its new one is added.
  void apply(const Batch& given);
  void add(Rows rows);
  void remove(Rows rows);

  // It is made once between changes, however often it is read.
  const Rows& all();
  bool empty() const { return distinct_rows() == 0; }
  size_t distinct_rows() const { return table_.distinct_rows(); }
  const RowTable& table() const { return table_; }

  // For each of the whole rows given, the slot of the row with its key, or of the identical row; or kNoSlot.
  std::vector<Slot> find_by_key(const Rows& rows) const {
    return table_.find_by_key(rows.pick_columns(table_.key()));
  }
  std::vector<Slot> find_identical(const Rows& rows) const { return table_.find_identical(rows); }
  int64_t copies(Slot slot) const { return slot == kNoSlot ? 0 : table_.copies(slot); }
  Rows read(std::span<const Slot> slots) const { return table_.store().read(slots); }
  // Each row as often as it is there.
  Rows read_copies(std::span<const Slot> slots) const;

  // Builds those that it lacks, and drops any others.
  void set_indexes(const std::vector<KeyLayout>& layouts);
  const std::vector<const OrderedIndex*>& indexes() const { return indexes_; }
  // The rows in the order of their key are a cache: the first reader that needs it has it built, and it is
  // charged to `caches` instead of counting in `bytes`.
  const OrderedIndex& key_order(MemoryAccount& caches);
  bool has_key_order() const { return key_order_ != nullptr; }
  void drop_key_order();

  // A scan gives the contents as they are at its start, a little at a time, while they go on changing.
  void start_scan() { scan_ = Scan(); }
  // None at the end.
  std::vector<Part> scan_on();
  void stop_scan() { scan_.reset(); }
  void restore(const Part& part);

  size_t bytes() const {
    return table_.bytes() + indexes_.size() * distinct_rows() * OrderedIndex::kRowBytes;
  }

 private:
  struct Scan {
    Slot next = 0;
    std::vector<Part> undone;  // takes back the changes to slots that it has yet to reach
  };

  void apply_slice(const Batch& changes);
  void undo_for_scan(const Batch& changes, std::span<const Slot> slots);

  RowTable table_;
  std::vector<const OrderedIndex*> indexes_;
  const OrderedIndex* key_order_ = nullptr;
  std::optional<MemoryCharge> key_order_charge_;
  std::optional<Rows> all_;
  std::optional<Scan> scan_;
};

// Reads the rows that a query needs, and perhaps more. Its caller may yet hide up to `hidden` of them.
using RowPicker = std::function<Rows(TableRows& rows, int64_t hidden)>;

// All of `rows`, removed in one step.
Batch removal_of(Rows rows, TimelinePtr timeline);

}  // namespace weir
