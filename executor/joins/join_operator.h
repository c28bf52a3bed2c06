#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "executor/expressions/evaluator.h"
#include "executor/operators/operator.h"
#include "executor/state/keys.h"
#include "executor/state/slot_pool.h"
#include "planner/logical/plan.h"

namespace weir {

// What the joins share: each lists pairs of rows with equal keys, which are then tested and read by column.
class JoinOperator : public Operator {
 public:
  JoinOperator(QueryContext& context, const plan::Node& node);

 protected:
  static constexpr size_t kLeft = 0;
  static constexpr size_t kRight = 1;

  // A row of one side that came or went, with a row of the other. kNoSlot stands for no partner.
  struct Pair {
    Pair() = default;
    Pair(size_t own_side, Slot own_slot, Slot partner_slot, int8_t own_diff, StepIndex own_step)
        : own(own_slot), partner(partner_slot), step(own_step), diff(own_diff), side(own_side) {}

    Slot own;
    Slot partner;
    StepIndex step;
    int8_t diff;
    uint8_t side;
  };
  // In the order in which they were met.
  using Pairs = std::vector<Pair>;

  static std::string role_of(size_t side) { return side == kLeft ? "left rows" : "right rows"; }

  // kNoSlot gives a row of NULLs.
  virtual Rows read_side(size_t side, std::span<const Slot> slots, std::span<const size_t> columns) = 0;

  // The columns of a side that `read_side` may be asked for.
  std::vector<size_t> columns_read(size_t side) const;
  // Leaves the pairs that join. Each has a partner.
  void keep_joining(Pairs& pairs, const TimelinePtr& timeline);
  // Whether each pair joins. One with no partner does not.
  std::vector<bool> test_conditions(const Pairs& pairs, const TimelinePtr& timeline);
  // Returns the cost, as `advance` does.
  size_t emit_pairs(const Pairs& pairs, const TimelinePtr& timeline, Boundary boundary);

  std::array<JoinKeyLayout, 2> keys_;
  std::array<bool, 2> is_outer_{};

 private:
  // Some columns of a pair: those of each side, and the place of each in the result.
  struct PairColumns {
    std::array<std::vector<size_t>, 2> of_side;
    std::vector<size_t> order;
  };

  static PairColumns locate(const plan::Node& join, const plan::Columns& wanted);
  // The places of the pairs that meet the condition, and raise no error.
  Selection select(const Pairs& pairs, const TimelinePtr& timeline);
  Batch read(const Pairs& pairs, const PairColumns& columns, const TimelinePtr& timeline, Boundary boundary);

  PairColumns output_columns_;
  PairColumns condition_columns_;
  std::optional<Evaluator> condition_;
};

}  // namespace weir
