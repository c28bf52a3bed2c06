#pragma once

#include <functional>
#include <variant>
#include <vector>

#include "executor/expressions/evaluator.h"
#include "planner/logical/plan.h"

namespace weir {

// A chain of nodes that look at one row at a time (Filter, Project, ToStream), run fused: a batch goes
// through them all while it is in cache.
class Stages {
 public:
  using Report = std::function<void(RowErrors, const Batch&)>;

  // A row for which an expression raises an error is reported and left out.
  Stages(FunctionContext& functions, Report report) : functions_(functions), report_(std::move(report)) {}

  static bool can_run(const plan::Node& node);
  // Adds a node at the end of the chain.
  void append(const plan::Node& node);

  // `tags`, if given, has an entry for each row, and loses those of the rows that are left out.
  Batch apply(Batch batch, Selection* tags = nullptr);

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

  Batch apply(FilterStage& stage, const Batch& batch, Selection* tags);
  Batch apply(ProjectStage& stage, const Batch& batch, Selection* tags);
  static Batch apply(const ToStreamStage& stage, const Batch& batch, Selection* tags);

  FunctionContext& functions_;
  Report report_;
  std::vector<std::variant<FilterStage, ProjectStage, ToStreamStage>> stages_;
};

}  // namespace weir
