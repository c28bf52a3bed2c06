#pragma once

#include <deque>

#include "executor/operators/operator.h"

namespace weir {

// Gathers a round from each of an operator's inputs.
class AlignedRounds {
 public:
  // They are on one timeline. Empty until every input has one.
  std::vector<Batch> take(const std::vector<Queue*>& inputs);

 private:
  AlignedRounds rounds_;
};

// Emits the rows of all its inputs, merged by step. Keeps nothing.
class UnionAll final : public Operator {
 public:
  using Operator::Operator;

 private:
  size_t advance() override;

  std::deque<RoundBuffer> buffers_;
};

}  // namespace weir
