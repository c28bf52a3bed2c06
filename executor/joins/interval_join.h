#pragma once

#include <array>
#include <vector>

#include "executor/joins/interval_index.h"
#include "executor/joins/join_operator.h"
#include "executor/operators/step_cursor.h"

namespace weir {

// A join of two streams whose condition bounds the time between the rows of a pair.
//
// Emits:  each pair in the step of its later row; in a step the right input's rows come first. It takes
//         nothing back: an outer side's row with no partner comes out once the watermark has passed the last
//         time at which one could have come.
// Keeps:  each row until that time.
// Errors: as in Join.
class IntervalJoin final : public JoinOperator {
 public:
  IntervalJoin(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override;
  StateTables tables() override {
    return {indexes_[kLeft].table(role_of(kLeft)), indexes_[kRight].table(role_of(kRight))};
  }
  Time next_due() const override;

 private:
  // A row comes that may have partners. With no candidates, one of an outer side leaves.
  struct Event {
    size_t side;
    Slot slot;
    StepIndex step;
    IntervalIndex::Candidates candidates;
  };

  size_t advance() override;
  size_t scratch_bytes() const override { return rounds_.unfinished_bytes(); }
  bool start_round();
  void expire(StepCursor& cursor);
  // A pair with no partner marks a row that leaves.
  Pairs list_pairs();
  Pairs settle(const Pairs& pairs, const std::vector<bool>& joins);
  Rows read_side(size_t side, std::span<const Slot> slots, std::span<const size_t> columns) override;

  std::array<IntervalIndex, 2> indexes_;
  std::array<int64_t, 2> waits_;  // how long after a row its last partner can come
  AlignedRounds rounds_;

  // The round in hand, if there is a timeline.
  TimelinePtr timeline_;
  Boundary boundary_ = Boundary::None;
  Ring<Event> events_;
  std::vector<Slot> partners_;  // those of the first event that are still to be listed
};

}  // namespace weir
