#pragma once

#include <span>
#include <vector>

#include "common/columns/timeline.h"
#include "executor/state/keys.h"
#include "executor/state/ring.h"
#include "executor/state/row_log.h"

namespace weir {

// One side of an interval join. Its rows leave in the order in which they came, so none is ever unlinked:
// each bucket's chain runs from its newest row back, and is followed as far as the oldest row that is left.
//
// A slot is a row's place in that order. It holds, and the row can be read, until `finish_round`.
class IntervalIndex final : public Synopsis {
 public:
  // The rows that were there at one moment, and may have a key.
  struct Candidates {
    Slot newest = kNoSlot;
    Slot oldest = 0;
  };

  IntervalIndex(std::vector<Type> types, JoinKeyLayout key);

  void stage(const Rows& rows);
  // Adds the next staged row. It is due to leave at this time, or with the row before it if that is later.
  Slot add(Time due);
  bool empty() const { return first_ == end_; }
  Time next_due() const { return empty() ? kEndOfTime : entries_[first_].due; }
  Slot remove_first() { return first_++; }
  void finish_round();

  // The rows that may match a row of the other side. If there are none, `newest` is kNoSlot.
  Candidates candidates_for(const IntervalIndex& other, Slot row) const;
  // Appends those that have its key, newest first.
  void find_partners(const IntervalIndex& other, Slot row, Candidates among,
                     std::vector<Slot>& partners) const;

  bool& has_joined(Slot row) { return entries_[row].has_joined; }
  // kNoSlot gives a row of NULLs.
  Rows read(std::span<const Slot> slots, std::span<const size_t> columns) {
    return rows_.read(slots, columns);
  }

  size_t bytes() const override { return rows_.bytes() + entries_.bytes() + bytes_of(buckets_); }
  // Columns: the input's, when the row is due to leave, and whether it has joined.
  StateTable table(std::string role);

 private:
  struct Entry {
    Time due = 0;
    uint32_t hash = 0;
    uint32_t back = 0;  // how far it is to the row before it in its bucket; 0 if there is none
    bool matches_nothing = false;
    bool has_joined = false;
  };

  bool has_key_of(Slot row, const IntervalIndex& other, Slot other_row) const;
  size_t bucket_of(const Entry& entry) const { return entry.hash & (buckets_.size() - 1); }
  void link(Slot row);
  void rebuild_buckets();
  void sort_by_due();

  JoinKeyLayout key_;
  RowLog rows_;
  Ring<Entry> entries_;
  Slot first_ = 0;  // of the rows that have not left
  Slot end_ = 0;    // of those that have been added
  // A bucket has its newest row's slot plus `gone_`, which is 1 more than the rows that left in past rounds.
  std::vector<uint64_t> buckets_;
  uint64_t gone_ = 1;
};

}  // namespace weir
