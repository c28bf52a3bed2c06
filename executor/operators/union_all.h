#pragma once

#include <vector>

#include "executor/operators/operator.h"

namespace weir {

// Gathers a round from each of an operator's inputs.
class AlignedRounds {
 public:
  // They are on one timeline. Empty until every input has one.
  std::vector<Batch> take(const std::vector<Queue*>& inputs);

 private:
  std::vector<RoundBuffer> buffers_;
};

// Emits the rows of all its inputs, merged by step. Keeps nothing.
class UnionAll final : public Operator {
 public:
  using Operator::Operator;

 private:
  size_t advance() override;

  AlignedRounds rounds_;
};

}  // namespace weir
