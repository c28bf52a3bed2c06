#pragma once

#include "executor/operators/operator.h"

namespace weir {

// Emits the rows of all its inputs, merged by step. Keeps nothing.
class UnionAll final : public Operator {
 public:
  using Operator::Operator;

 private:
  size_t advance() override;

  AlignedRounds rounds_;
};

}  // namespace weir
