#pragma once

#include <array>
#include <tuple>

#include "common/columns/column.h"
#include "common/columns/timeline.h"

namespace weir {

// Says how far each row of a stream may move its watermark, so that a wrong time does not make later rows
// late.
//
// A row that is not ahead of the clock is believed. One that is ahead is believed only as far as the row
// before it confirms, as happens when a whole stream is stamped by a fast clock or in a zone ahead of UTC.
// While other rows come on time, not even a run of such rows makes time leap.
class CredibleTimes {
 public:
  static void fields(auto& self, auto&& field) {
    field(1, self.newest_), field(2, self.believed_at_), field(3, self.previous_),
        field(4, self.previous_at_);
    field(5, self.on_time_at_);
  }

  CredibleTimes() = default;
  explicit CredibleTimes(Time newest) : newest_(newest) {}

  // For each row that arrives at `now`, the time that may move the watermark: its own, an earlier one, or
  // kNoTime. Returns null if every row's own time is believed.
  ColumnPtr take(const Column& times, int64_t now);
  // An estimate of the stream's true time when its last row came, for when that row's own was not believed.
  Time estimate() const;
  // Takes one row, and gives the time that may move the watermark.
  Time take(Time time, int64_t now);
  // All that it remembers, for an operator that saves it as a row.
  auto numbers() { return std::array{&newest_, &believed_at_, &previous_, &previous_at_, &on_time_at_}; }

 private:
  Time newest_ = kNoTime;
  int64_t believed_at_ = kNoTime;  // the arrival of the last row that was believed in full
  Time previous_ = kNoTime;
  int64_t previous_at_ = kNoTime;
  int64_t on_time_at_ = kNoTime;  // the arrival of the last row that was not ahead
};

}  // namespace weir
