#pragma once

#include <vector>

#include "common/columns/batch.h"
#include "executor/state/synopsis.h"

namespace weir {

// Holds a stream's rows, which come in time order, until no more of their time can come.
class WaitingPeers final : public Synopsis {
 public:
  WaitingPeers(std::vector<Type> types, std::vector<size_t> partition)
      : types_(std::move(types)), partition_(std::move(partition)) {}

  // The rows whose time the watermark has passed, or all of them at the end of input. Each has a step of its
  // own time, and all the rows of one time are in one round.
  Batch release(const Batch& round);
  Time next_due() const { return held_.empty() ? kEndOfTime : saturating_add(held_.front().time, 1); }

  size_t bytes() const override { return part_bytes_ + held_.capacity() * sizeof(Held); }
  // Columns: the row, its time, the position of its step, and its diff.
  StateTable table();

 private:
  struct Held {
    Time time;
    Position position;  // of the row of its step
    int64_t diff;
  };

  void hold(const Batch& round);
  void keep(const Rows& rows);
  Rows take_rows(const Rows& arrived, const Selection& released);
  void sort_by_time();

  std::vector<Type> types_;
  std::vector<size_t> partition_;
  std::vector<Held> held_;
  std::vector<Rows> parts_;  // the values of those that came in earlier rounds
  size_t part_bytes_ = 0;
};

}  // namespace weir
