#pragma once

#include <vector>

#include "executor/operators/operator.h"
#include "executor/state/keys.h"
#include "planner/logical/plan.h"

// ORDER BY, LIMIT and OFFSET. Ties break by the remaining columns.
namespace weir {

KeyLayout sort_layout(const std::vector<plan::SortKey>& keys, const plan::Columns& columns);
// Sorts by `order`, and breaks ties by all the columns.
KeyLayout total_order(const std::vector<plan::SortKey>& keys, const plan::Columns& columns);

// The batch with the rows of each step sorted, by default by their columns.
Batch sorted_within_steps(Batch batch, const KeyLayout& order);
inline Batch sorted_within_steps(const Batch& batch) {
  return sorted_within_steps(batch, key_of_all(batch.rows.columns.size(), true));
}

// Keeps a one-shot query's rows, and emits them in order at the end of input.
class Sort final : public Operator {
 public:
  Sort(QueryContext& context, const plan::Node& node);

 private:
  // Rows are sorted in runs, which are then merged a batch at a time, so that no piece of work is long.
  struct Run {
    std::string_view next_key() const { return keys[order[taken]]; }

    Keys keys;
    Selection order;
    size_t taken = 0;
  };

  size_t advance() override;
  size_t scratch_bytes() const override { return bytes_; }
  void sort_run();
  size_t emit_merged();

  KeyLayout order_;
  std::vector<Rows> unsorted_;
  size_t unsorted_rows_ = 0;
  std::vector<Rows> rows_;  // of each run
  std::vector<Run> runs_;
  std::vector<uint32_t> heap_;  // the runs that have rows left, once the input has ended
  std::optional<Batch> last_;   // then, its last batch
  size_t bytes_ = 0;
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
