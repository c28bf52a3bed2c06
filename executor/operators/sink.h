#pragma once

#include "executor/operators/operator.h"

namespace weir {

// Hands a query's result to its host, as fast as the host has room for it. Keeps nothing.
class Sink final : public Operator {
 public:
  using Operator::Operator;

 private:
  size_t advance() override {
    std::optional<Batch> batch = context_.host.has_room() ? inputs_[0]->pop() : std::nullopt;
    if (!batch) return 0;
    const size_t cost = Queue::load_of(*batch);
    if (batch->ends_round()) context_.late_rows.finish_round();
    context_.host.take(std::move(*batch));
    return cost;
  }
};

}  // namespace weir
