#pragma once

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
  Pipeline(QueryContext& context, std::span<const plan::Node* const> nodes)
      : BatchOperator(context), stages_(stages_of(context, nodes)) {}

 private:
  void consume(Batch batch) override { emit(stages_.apply(std::move(batch))); }

  Stages stages_;
};

}  // namespace weir
