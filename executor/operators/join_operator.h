#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "executor/expressions/evaluator.h"
#include "executor/operators/operator.h"
#include "executor/synopses/keys.h"
#include "executor/synopses/slot_pool.h"
#include "planner/plan.h"

namespace weir {

// What the joins share: each lists pairs of rows with equal keys, which are then tested and read by column.
class JoinOperator : public Operator {
 public:
  JoinOperator(QueryContext& context, const plan::Node& node);

 protected:
  static constexpr size_t kLeft = 0;
  static constexpr size_t kRight = 1;

  // In the order in which they were met. kNoSlot stands for no partner.
  struct Pairs {
    void add(size_t side, Slot own, Slot partner, int8_t diff, StepIndex step);
    size_t size() const { return changes.size(); }

    std::array<std::vector<Slot>, 2> slots;
    Changes changes;  // `rows` holds the side whose row came or went
  };

  // kNoSlot gives a row of NULLs.
  virtual Rows read_side(size_t side, std::span<const Slot> slots, std::span<const size_t> columns) = 0;

  bool has_condition() const { return condition_.has_value(); }
  // Whether each pair joins. One with no partner does not, nor one whose condition raises an error.
  std::vector<bool> test_conditions(const Pairs& pairs, const TimelinePtr& timeline);
  // Returns the cost, as `advance` does.
  size_t emit_pairs(Pairs pairs, const TimelinePtr& timeline, Boundary boundary);

  std::array<JoinKeyLayout, 2> keys_;
  std::array<bool, 2> is_outer_{};

 private:
  // Some columns of a pair: those of each side, and the place of each in the result.
  struct PairColumns {
    std::array<std::vector<size_t>, 2> of_side;
    std::vector<size_t> order;
  };

  static PairColumns locate(const plan::Node& join, const plan::Columns& wanted);
  Batch read(Pairs pairs, const PairColumns& columns, const TimelinePtr& timeline, Boundary boundary);

  PairColumns output_columns_;
  PairColumns condition_columns_;
  std::optional<Evaluator> condition_;
};

}  // namespace weir
