#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <span>
#include <vector>

#include "executor/aggregates/group_table.h"
#include "executor/state/counted_rows.h"
#include "executor/windows/assigner.h"

namespace weir {

// Accumulators for each group of each slice of time, from which those of windows are merged.
// A round's rows are placed one by one, but folded and merged by column.
class Slices final : public Synopsis {
 public:
  explicit Slices(const GroupTable::Shape& shape);

  void start_round(const Rows& rows);
  // Rows come in order, and each at most once. A slice is named by its start.
  void add(RowIndex row, WideTime slice);
  // Makes a result for each group of the slices before `end`, and returns how many.
  size_t merge_before(WideTime end);
  // Carries out the merges so far, so that a row added to one of their slices is not in them.
  void settle();
  void drop_before(WideTime start);
  // The keys and values of the round's results, in the order in which they were made.
  Rows finish_round(RowErrors& errors);

  Accumulators& accumulators() { return accumulators_; }
  bool empty() const { return slices_.empty(); }
  WideTime first() const { return slices_.begin()->first; }

  size_t bytes() const override;
  // A group is named by its keys and the start of its slice, as a NUMERIC. "groups" then has its place in the
  // order of its slice's first rows. The other tables are those of Accumulators.
  StateTables tables();

 private:
  struct Cell {
    Slot key;
    GroupId group;
  };

  struct Slice {
    std::vector<Cell> cells;  // in the order of their first rows
    boost::unordered_flat_map<Slot, GroupId> group_of_key;
  };

  struct Round {
    Rows rows;
    std::vector<Slot> keys;  // for each row, as are `groups` and `weights`
    std::vector<GroupId> groups;
    std::vector<int8_t> weights;
    RowIndex added_end = 0;
    RowIndex folded_end = 0;

    std::vector<GroupId> merge_from;
    std::vector<GroupId> merge_into;
    std::vector<Slot> result_keys;
    std::vector<GroupId> results;
    std::vector<Cell> dropped;
  };

  // Makes the key's group in the slice, unless it is there.
  GroupId group_in(Slice& slice, Slot key);
  void fold_and_merge();
  GroupKeys::Listing list() const;
  std::vector<GroupId> find_or_add(const Rows& names);

  std::vector<size_t> key_columns_;
  CountedRows keys_;  // counts each key's cells
  Accumulators accumulators_;
  SlotPool groups_;
  std::map<WideTime, Slice> slices_;
  std::map<WideTime, Slice>::iterator last_added_ = slices_.end();
  // For each key, where its latest row went, which spares most rows a look-up. Slices are counted as they are
  // met.
  struct Recent {
    uint64_t visit = 0;
    GroupId group = kNoSlot;
  };
  std::vector<Recent> recent_;
  uint64_t visit_ = 0;
  std::vector<GroupId> result_of_key_;  // kNoSlot except while a window is merged
  Round round_;
};

}  // namespace weir
