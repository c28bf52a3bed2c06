#pragma once

#include <vector>

#include "executor/operators/operator.h"
#include "executor/synopses/keys.h"
#include "planner/plan.h"

// ORDER BY, LIMIT and OFFSET. Ties break by the remaining columns.
namespace weir {

KeyLayout sort_layout(const std::vector<plan::SortKey>& keys, const plan::Columns& columns);
// The same, and then all the columns.
KeyLayout total_order(const std::vector<plan::SortKey>& keys, const plan::Columns& columns);

// The batch with the rows of each step sorted, by default by their columns.
Batch sorted_within_steps(Batch batch, const KeyLayout& order);
inline Batch sorted_within_steps(const Batch& batch) {
  return sorted_within_steps(batch, key_of_all(batch.rows.columns.size(), true));
}

// Keeps a one-shot query's rows, and emits them in order at the end of input.
class Sort final : public BatchOperator {
 public:
  Sort(QueryContext& context, const plan::Node& node);

 private:
  void consume(Batch batch) override;

  KeyLayout order_;
  std::vector<Rows> parts_;
};

// Emits each step's rows in order, for ORDER BY in a closing window. Keeps nothing.
class SortSteps final : public RoundOperator {
 public:
  SortSteps(QueryContext& context, const plan::Node& node);

 private:
  void consume(Batch round) override;

  KeyLayout order_;
};

// Emits a range of a one-shot query's rows as they come, and ends the query after the last. Keeps no rows.
class Limit final : public BatchOperator {
 public:
  Limit(QueryContext& context, const plan::Node& node);

 private:
  void consume(Batch batch) override;

  size_t to_skip_;
  size_t to_take_;
  bool has_ended_ = false;
};

}  // namespace weir
