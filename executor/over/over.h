#pragma once

#include <optional>
#include <vector>

#include "executor/operators/operator.h"
#include "executor/over/sliding_frames.h"
#include "executor/over/waiting_peers.h"

// Window functions. Ties break by the remaining columns. A row for which a value cannot be given, such as
// an overflowed sum, is reported and left out.
namespace weir {

// Over a stream in time order.
//
// Emits: each row in its step, with the calls' values. A RANGE frame holds all rows of its time, so with such
//        a frame a row comes out when the watermark has passed that time, or the input has ended.
// Keeps: for each partition its accumulators and the rows of its frame; of an unbounded frame, only the rows
//        that a call may pick. A partition whose RANGE frame has emptied is dropped. With a RANGE
//        frame, also the rows of the latest time.
class StreamOver final : public RoundOperator {
 public:
  StreamOver(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override;
  StateTables tables() override;
  Time next_due() const override { return peers_ ? peers_->next_due() : kEndOfTime; }

 private:
  void consume(Batch round) override;

  bool one_row_a_step_;
  SlidingFrames frames_;
  std::optional<WaitingPeers> peers_;
};

// Over partitions that come whole: in a closing window's step, or by the end of a one-shot query's input.
//
// Emits: each row once, with the calls' values.
// Keeps: a one-shot query's rows, and else nothing.
class BatchOver final : public RoundOperator {
 public:
  BatchOver(QueryContext& context, const plan::Node& node);

 private:
  void consume(Batch round) override;
  size_t scratch_bytes() const override { return RoundOperator::scratch_bytes() + parts_bytes_; }

  PartitionEvaluator evaluator_;
  KeyLayout partition_;
  KeyLayout order_;
  bool waits_for_end_;
  std::vector<Rows> parts_;
  size_t parts_bytes_ = 0;
};

}  // namespace weir
