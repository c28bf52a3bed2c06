#pragma once

#include <memory>

#include "common/columns/batch.h"
#include "executor/functions/kernel.h"
#include "planner/logical/expression.h"

namespace weir {

// An expression, compiled to work on a batch a column at a time.
// AND, OR, CASE and COALESCE evaluate an argument that can fail only for the rows that need it.
class Evaluator {
 public:
  class Node;

  // `input` says what the batches' columns are. Each kernel gets a seed of its own from `context`.
  Evaluator(const plan::Expr& expr, const plan::Columns& input, FunctionContext& context);
  Evaluator(Evaluator&& other) noexcept;
  ~Evaluator();

  // A row that raises an error is added to `errors`, perhaps more than once, and its value is unspecified.
  ColumnPtr evaluate(const Batch& batch, RowErrors& errors);
  // The rows for which a predicate is true, and raises no error.
  Selection select(const Batch& batch, RowErrors& errors);

 private:
  ColumnPtr evaluate_root(const Batch& batch, RowErrors& errors);

  std::unique_ptr<Node> root_;
  size_t repeated_parts_ = 0;
};

// Evaluates an expression once, and throws the first row's error, as a statement does.
ColumnPtr evaluate_or_throw(const plan::Expr& expr, const plan::Columns& input, const Rows& rows,
                            FunctionContext& context);

// The rows below `count` that have no error.
Selection rows_without(const RowErrors& errors, size_t count);

}  // namespace weir
