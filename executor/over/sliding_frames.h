#pragma once

#include <deque>
#include <vector>

#include "common/columns/batch.h"
#include "executor/over/frames.h"
#include "executor/state/row_store.h"

namespace weir {

// Each partition's frame, for window functions over a stream in time order.
class SlidingFrames final : public Synopsis {
 public:
  explicit SlidingFrames(const plan::Node& node);

  // Moves the frames on by each row, and gives a row of the calls' values for each that is not one to forget.
  // If frames hold a row's peers, the batch has all the rows of each of its times.
  Rows advance(const Batch& batch, RowErrors& errors, const CheckIn& check_in);

  size_t bytes() const override;
  // Each table starts with the partition's keys. After them:
  // - "partitions" has its row number, rank and dense rank, its latest time, and how many rows are in its
  // frame;
  // - "rows" has the columns that the calls read, and in a RANGE frame the row's time. The oldest is first;
  // - the accumulators' tables have their own columns.
  StateTables tables();

 private:
  struct Partition {
    size_t size() const { return slots.size() - first; }
    Slot at(size_t index) const { return slots[first + index]; }

    Place place;
    Time latest = kNoTime;
    uint32_t first = 0;  // of the partition's slots, those before it have left
    uint32_t held = 0;   // how many from there on are in the frame; the rest have yet to enter
    GroupId group = kNoSlot;
    std::vector<Slot> slots;
  };

  struct Departure {
    Time time;
    Slot partition;
    Slot row;
  };

  void take_all(const Batch& batch, std::span<const Slot> keys, std::span<const Slot> slots);
  void take(Slot key, Slot row, Time time);
  // These are given the row's slot, since reading it from the partition often misses the cache.
  void enter(Partition& partition, Slot row);
  void leave(Partition& partition, Slot row);
  void drop(Partition& partition, size_t place, Slot row);
  void reset(Slot key);
  void note_places(const Partition& partition);
  void note_frames();
  Rows results(RowErrors& errors, const CheckIn& check_in);

  bool has_departures() const { return over_.is_range && over_.start.distance; }
  // The slot of the key in each row's first columns. A new key gets a group.
  std::vector<Slot> restore_keys(const Rows& rows);
  std::vector<Time> time_of_each_row() const;
  StateTable partitions_table();
  StateTable rows_table();
  GroupKeys group_keys();

  plan::Over over_;
  KeyLayout partition_key_;
  std::vector<Type> key_types_;
  plan::Columns stored_;  // the calls' arguments and filters
  std::vector<size_t> stored_indexes_;
  size_t first_kept_ = 0;  // how many rows from the start of an unbounded frame some call may want
  bool keeps_last_ = false;

  KeyTable keys_;
  std::vector<Partition> partitions_;
  RowPool rows_;
  std::vector<Time> times_;
  std::deque<Departure> departures_;  // for a RANGE frame with a start: every row, oldest first
  SlotPool groups_;
  Accumulators accumulators_;

  FrameMoves moves_;
  // For each call but an aggregate, and each row: its place, or the slot of the row that it picks.
  std::vector<std::vector<int64_t>> noted_;
  std::vector<Slot> unread_;  // the partition of each row whose frame has yet to be read
  std::vector<Slot> dropped_rows_;
  std::vector<GroupId> dropped_groups_;
  std::vector<Slot> emptied_;
};

}  // namespace weir
