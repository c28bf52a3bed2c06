#pragma once

#include <memory>
#include <vector>

#include "executor/aggregates/group_table.h"
#include "executor/sketches/sliding.h"

namespace weir {

// The groups of a sliding window that keeps no rows: for each its key, and a summary for every aggregate
// call.
class SlidingGroups final : public Synopsis {
 public:
  struct Group {
    Time clock = 0;           // the rows that it has seen, if each group has a window of its own
    Time last_due = kNoTime;  // of its newest row; kNoTime if it has none
    std::vector<std::unique_ptr<SlidingSummary>> summaries;  // none if it has no rows
  };

  // Calls that are not sketches are counts and sums, with a relative error of `epsilon`.
  SlidingGroups(GroupTable::Shape shape, int64_t window, double epsilon);

  std::vector<GroupId> find_or_add(const Rows& keys);
  void erase(GroupId group);
  size_t slot_end() const { return keys_.slot_end(); }
  std::vector<GroupId> in_key_order() const { return slots_in_key_order(keys_); }
  Time& clock(GroupId group) { return groups_[group].clock; }
  bool has_rows(GroupId group) const { return groups_[group].last_due != kNoTime; }

  // Sets the rows from which `add` takes one. They must outlast its calls.
  void set_input(const Rows& rows);
  void add(GroupId group, RowIndex row, Time due);
  Time next_due(GroupId group) const;
  void expire(GroupId group, Time now);
  bool is_shrunk_to(int halvings) const { return halvings == halvings_; }
  void shrink_to(int halvings);

  // Notes a group's row as it is now. `take_readings` gives all those noted: the keys, and then the calls'
  // values.
  void read(GroupId group);
  Rows take_readings(RowErrors& errors);

  size_t bytes() const override {
    return keys_.bytes() + groups_.capacity() * sizeof(Group) + summary_bytes_;
  }
  // `key` is as in StateTable.
  GroupKeys keys(std::vector<size_t> key);
  // "halvings"; and "summaries", with each group's keys, clock and last due time, and a BYTEA for each call
  // in the form that SlidingSummary::save writes. Those are NULL for a group with no rows.
  StateTables tables(const GroupKeys& keys);

 private:
  struct Call {
    Accumulators::Call spec;
    std::vector<const Column*> args;
    std::vector<uint64_t> words;
    const Column* filter = nullptr;
    std::vector<Answer> readings;
  };

  std::vector<std::unique_ptr<SlidingSummary>> new_summaries() const;
  void restore(GroupId group, RowReader in);
  template <class Change>
  void change(GroupId group, const Change& apply);

  std::vector<Call> calls_;
  int64_t window_;
  double epsilon_;
  int halvings_ = 0;
  std::vector<std::unique_ptr<SlidingSummary>> empty_;
  CountedRows keys_;
  std::vector<Group> groups_;
  size_t summary_bytes_ = 0;
  std::vector<GroupId> read_groups_;
  RowErrors read_errors_;
};

}  // namespace weir
