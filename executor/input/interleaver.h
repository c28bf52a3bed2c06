#pragma once

#include <optional>
#include <vector>

#include "executor/operators/step_merge.h"
#include "executor/state/synopsis.h"
#include "planner/logical/plan.h"

namespace weir {

// Merges the steps of a query's inputs into one timeline, whose watermark is the least of theirs.
// An input that has ended holds nothing back; when all have, time moves to
// the newest row's and stops.
class Interleaver final : public Synopsis {
 public:
  explicit Interleaver(const plan::Plan& plan);

  // Puts the batches on one timeline. An input with no timeline has no steps.
  void merge(std::vector<Batch>& inputs);
  // Gives the batches a last step, at which all the inputs end together.
  void end_input(std::vector<Batch>& inputs);

  Time watermark() const { return clock_.watermark; }

  size_t bytes() const override { return inputs_.size() * sizeof(InputClock); }
  // "input clocks" has a row for each input: its place in the plan, its watermark, and whether it has ended.
  // "clock" has one row: the query's watermark, the time of its newest row, and the server's clock.
  StateTables tables();

 private:
  struct InputClock {
    Time watermark = kNoTime;
    bool sets_time = false;
    bool follows_server_clock = false;  // all such inputs share one watermark
    bool has_ended = false;
  };

  struct QueryClock {
    Time watermark = kNoTime;
    Time newest_row = kNoTime;
    Time server_clock = kNoTime;
  };

  bool passes_through(const std::vector<Batch>& inputs);
  // Returns how many steps it has taken.
  size_t take_lone_rows(const StepMerge::Leader& leader, Timeline& merged, std::vector<StepIndex>& moved_to);
  void merge_cause(StepMerge& merge, Timeline& merged, std::span<std::vector<StepIndex>> moved_to);
  Step merged_step(const StepMerge& merge);
  void finish_cause(Timeline& timeline, size_t first);
  Time watermark_of(const InputClock& input) const;
  bool all_ended() const;

  std::vector<InputClock> inputs_;
  int64_t most_lead_ = INT64_MAX;  // of a lone input's row over its watermark
  bool needs_newest_row_;
  QueryClock clock_;
  bool saw_end_ = false;  // in the current cause
};

}  // namespace weir
