#pragma once

#include <memory>
#include <vector>

#include "executor/operators/operator.h"
#include "executor/operators/step_cursor.h"
#include "executor/windows/assigner.h"

namespace weir {

class Slices;

// Aggregates over windows that overlap and fire once. Time is cut into slices wherever a window starts or
// ends, so a row is folded once, however many windows it is in.
//
// Emits: as ClosingWindow does.
// Keeps: accumulators for each group of each slice, until the slice's last window has closed.
// Sheds and reports late rows as ClosingWindow does.
class HoppingAggregate final : public RoundOperator {
 public:
  // Takes a ClosingWindow node that shares slices.
  HoppingAggregate(QueryContext& context, const plan::Node& node);
  ~HoppingAggregate() override;

  std::vector<NamedSynopsis> synopses() override;
  StateTables tables() override;
  Time next_due() const override;
  Slack slack() const override;

 private:
  struct Slice {
    WideTime start = 0;
    WideTime end = 0;
    WideTime first_window_end = 0;
  };

  void consume(Batch round) override;
  // False if a window of the row is gone.
  bool add(RowIndex row, const Step& step);
  void close_next(StepCursor& cursor, Changes& changes, std::vector<WindowBounds>& bounds);
  WideTime start_after(WideTime time) const;
  WideTime end_after(WideTime time) const { return start_after(time - size_) + size_; }

  int64_t size_;
  int64_t slide_;
  int64_t shift_;
  Type time_;
  std::unique_ptr<Slices> slices_;
  ValueSynopsis<WideTime> next_end_{0};  // no later than the end of the first open window that has rows
  Slice usual_;                          // most rows are in the slice of the row before
};

}  // namespace weir
