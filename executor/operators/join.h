#pragma once

#include <array>
#include <optional>
#include <vector>

#include "executor/expressions/evaluator.h"
#include "executor/operators/operator.h"
#include "executor/synopses/join_index.h"
#include "planner/plan.h"

namespace weir {

// An inner, left or full hash join, with any further condition on the pairs.
//
// Emits:  for each row that comes or goes, its pairs with the other side's rows, and on an outer side the
//         row with NULLs for as long as it has no partner. In a step the right input's changes apply first.
//         A look-up emits only for left rows. An interval join takes nothing back: a row with no partner
//         comes out once the watermark has passed the last time at which one could have come.
// Keeps:  each side's rows until they are retracted, or in an interval join until that time. A look-up keeps
// only the right side's. Errors: a pair whose condition raises one is reported, and does not join.
//
// A row with very many partners is worked through over several quanta.
class Join final : public Operator {
 public:
  Join(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override;
  Time next_due() const override;

 private:
  static constexpr size_t kLeft = 0;
  static constexpr size_t kRight = 1;

  // Some columns of a pair: those of each side, and the place of each in the result.
  struct PairColumns {
    std::array<std::vector<size_t>, 2> of_side;
    std::vector<size_t> order;
  };

  struct Side {
    JoinIndex::Key key;
    std::optional<JoinIndex> index;  // none on a look-up's left, whose slots are rows of its round
    bool is_outer = false;
    int64_t wait = 0;  // in an interval join, how long after a row its last partner can come

    Batch round;
    std::vector<Slot> partner_chains;
    size_t next_row = 0;
  };

  // Pairs with equal keys, in the order in which they were met. On an outer side a row's pairs are followed
  // by one with no partner, which marks its end. One with kForget marks a row's expiry.
  struct Pairs {
    void add(size_t side, Slot own, Slot partner, int8_t diff, StepIndex step);

    std::array<std::vector<Slot>, 2> slots;
    Changes changes;  // `rows` holds the side whose row came or went
  };

  // A row that leaves an interval join, ahead of the rows of step `before`.
  struct Expiry {
    size_t side;
    Slot slot;
    StepIndex step;
    StepIndex before;
  };

  // The row whose partners are being listed.
  struct Probe {
    size_t side;
    Slot slot;
    int8_t diff;
    StepIndex step;
    Slot partner;
  };

  size_t advance() override;
  bool start_round();
  void stage(size_t side, Batch round);
  void plan_expiries();
  void expire_before(StepIndex step, Pairs& pairs);
  bool start_probe(Pairs& pairs);
  Pairs list_pairs();
  std::vector<bool> test_conditions(const Pairs& pairs);
  Pairs settle_outer_rows(const Pairs& pairs, const std::vector<bool>& joins);
  Rows read(const Pairs& pairs, const PairColumns& columns) const;
  static PairColumns locate(const plan::Node& join, const plan::Columns& wanted);

  plan::Join::Method method_;
  bool has_interval_;
  std::array<Side, 2> sides_;
  PairColumns output_columns_;
  PairColumns condition_columns_;
  std::optional<Evaluator> condition_;

  AlignedRounds rounds_;
  std::array<RoundBuffer, 2> unaligned_;  // in place of `rounds_`, for a final look-up
  bool right_is_final_ = false;
  bool in_round_ = false;
  Ring<Expiry> expiries_;
  std::optional<Probe> probe_;
  uint32_t probe_partners_ = 0;
};

}  // namespace weir
