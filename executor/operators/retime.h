#pragma once

#include <optional>

#include "common/columns/credible_times.h"
#include "executor/operators/operator.h"
#include "planner/logical/plan.h"

namespace weir {

// A derived stream's own WATERMARK clause.
//
// Emits:  each row in a step at the time in its column, on a timeline of its own. The watermark is the
//         greatest such time less the delay; if the column follows the input's time, the input's watermark
//         moves it too, and if it is an arrival_time, the server's clock does.
//         A timestamp in the future moves it only as far as CredibleTimes allows.
// Keeps:  the watermark, and what CredibleTimes remembers of the last rows.
// Errors: a row whose time is NULL is reported and left out.
class Retime final : public RoundOperator {
 public:
  Retime(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"watermark", &watermark_}}; }
  // "watermark" has one BIGINT. "recent times" has the numbers of CredibleTimes, in at most one row.
  StateTables tables() override;

 private:
  void consume(Batch round) override;
  Batch without_null_times(const Batch& round) const;
  Time credible_time(Time time, const Step& input);

  size_t column_;
  std::string name_;
  int64_t delay_;
  bool follows_clock_;
  bool doubts_times_;
  CredibleTimes credible_;
  std::optional<int64_t> least_offset_;  // of the column from the input's time
  ValueSynopsis<Time> watermark_{kNoTime};
};

}  // namespace weir
