#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "engine/entries/saved.h"
#include "executor/state/counted_rows.h"

namespace weir {

// The contents of a table or materialized view, indexed by the primary key if there is one.
class TableRows {
 public:
  using Part = saved::CountedPart;  // a relation is the sum of its scan's parts

  TableRows(const std::vector<Type>& types, const std::vector<size_t>& primary_key);

  // In a step, a key's old row is removed before its new one is added.
  void apply(const Batch& given);
  void add(Rows rows);
  void remove(Rows rows);

  // It is made once between changes, however often it is read.
  const Rows& all();
  bool empty() const { return rows_.size() == 0; }
  size_t distinct_rows() const { return rows_.size(); }

  // For each of the whole rows given, the slot of the row with its key, or of the identical row; or kNoSlot.
  std::vector<Slot> find_by_key(const Rows& rows) const;
  std::vector<Slot> find_identical(const Rows& rows) const { return rows_.find(rows); }
  int64_t copies(Slot slot) const { return slot == kNoSlot ? 0 : rows_.count(slot); }
  Rows read(std::span<const Slot> slots) const { return rows_.store().read(slots); }

  // A scan gives the contents as they are at its start, a little at a time, while they go on changing.
  void start_scan() { scan_ = Scan(); }
  // None at the end.
  std::vector<Part> scan_on();
  void stop_scan() { scan_.reset(); }
  void restore(const Part& part);
  void finish_restoring();

  size_t bytes() const { return rows_.bytes() + keys_.bytes() + bytes_of(row_of_key_); }

 private:
  struct Scan {
    Slot next = 0;
    std::vector<Part> undone;  // takes back the changes to slots that it has yet to reach
  };

  void apply_slice(const Batch& changes);
  void index(const Batch& changes, std::span<const Slot> slots);
  void undo_for_scan(const Batch& changes, std::span<const Slot> slots);
  // The slots from `first` on that hold a row, until they amount to a part. Moves `first` past them.
  std::vector<Slot> next_slots(Slot& first) const;

  CountedRows rows_;
  KeyLayout key_layout_;
  KeyTable keys_;
  std::vector<Slot> row_of_key_;
  std::optional<Rows> all_;
  std::optional<Scan> scan_;
};

// All of `rows`, removed in one step.
Batch removal_of(Rows rows, TimelinePtr timeline);

}  // namespace weir
