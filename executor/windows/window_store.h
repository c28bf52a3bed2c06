#pragma once

#include <utility>
#include <vector>

#include "common/columns/timeline.h"
#include "executor/state/row_log.h"

namespace weir {

// The rows of a sliding window: a first-in, first-out queue. Either all rows have a time to leave, or none.
// A round's rows are staged together, then pushed one by one.
class WindowStore final : public Synopsis {
 public:
  explicit WindowStore(std::vector<Type> types) : rows_(std::move(types)) {}

  void stage(const Rows& rows) { rows_.append(rows); }
  // Adds the next staged row.
  Slot push() { return end_++; }
  Slot push(Time due) {
    due_times_.push_back() = due;
    return push();
  }
  // The row can be read until `free_popped`.
  Slot pop() {
    if (!due_times_.empty()) due_times_.pop_front();
    return first_++;
  }
  void free_popped() {
    rows_.drop_oldest(first_);
    due_times_.trim();
    end_ -= std::exchange(first_, 0);
  }

  int64_t size() const { return end_ - first_; }
  // When the oldest row is due to leave.
  Time next_due() const { return due_times_.empty() ? kEndOfTime : due_times_.front(); }
  Rows read(std::span<const Slot> rows) { return rows_.read(rows); }
  // Oldest first.
  Rows contents() { return read(row_range(first_, size())); }

  size_t bytes() const override { return rows_.bytes() + due_times_.bytes(); }
  // Columns: the row and, if rows have one, its time to leave. The oldest is first.
  StateTable table(bool has_due_times);

 private:
  RowLog rows_;
  Ring<Time> due_times_;
  Slot first_ = 0;
  Slot end_ = 0;
};

}  // namespace weir
