#pragma once

#include <deque>

#include "executor/expressions/stages.h"
#include "executor/operators/operator.h"

namespace weir {

inline Stages stages_of(QueryContext& context, std::span<const plan::Node* const> nodes) {
  Stages stages(context.functions, std::bind_front(&QueryContext::report, &context));
  for (const plan::Node* node : nodes) {
    if (Stages::can_run(*node)) stages.append(*node);
  }
  return stages;
}

// A chain of stateless nodes.
//
// Emits:  each row that passes, in its own step.
// Keeps:  nothing.
// Errors: a row for which an expression raises one is reported and left out, and so is its retraction.
class Pipeline final : public BatchOperator {
 public:
  Pipeline(QueryContext& context, std::span<const plan::Node* const> nodes) : BatchOperator(context) {
    for (const plan::Node* node : nodes) {
      if (!Stages::can_run(*node)) continue;
      stages_.emplace_back(context.functions, std::bind_front(&Pipeline::report_for, this, node))
          .append(*node);
    }
  }

 private:
  void consume(Batch batch) override {
    for (Stages& stage : stages_) batch = stage.apply(std::move(batch));
    emit(std::move(batch));
  }

  std::deque<Stages> stages_;  // one for each node, so that an error is known by its node
};

}  // namespace weir
