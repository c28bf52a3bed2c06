#pragma once

#include <variant>
#include <vector>

#include "executor/expressions/evaluator.h"
#include "executor/operators/operator.h"
#include "planner/plan.h"

namespace weir {

// A chain of stateless nodes (Filter, Project, ToStream), run fused: a batch goes
// through them all while it is in cache.
//
// Emits:  each row that passes, in its own step.
// Keeps:  nothing.
// Errors: a row for which an expression raises one is reported and left out, and so is its retraction.
class Pipeline final : public BatchOperator {
 public:
  using BatchOperator::BatchOperator;

  static bool can_run(const plan::Node& node);
  // Adds a node after those that it has.
  void append(const plan::Node& node);

 private:
  struct FilterStage {
    Evaluator predicate;
    std::vector<size_t> columns;
  };
  struct ProjectStage {
    std::vector<Evaluator> exprs;
  };
  struct ToStreamStage {
    int8_t wanted_diff;
  };

  void consume(Batch batch) override;
  Batch apply(FilterStage& stage, const Batch& batch);
  Batch apply(ProjectStage& stage, const Batch& batch);
  static Batch apply(const ToStreamStage& stage, const Batch& batch);

  std::vector<std::variant<FilterStage, ProjectStage, ToStreamStage>> stages_;
};

}  // namespace weir
