#pragma once

#include <vector>

#include "executor/operators/operator.h"

namespace weir {

// Spreads its input over lanes, which are copies of the operators above it that can run side by side.
//
// Emits: to every lane each round's whole timeline, with the rows of that lane's shards. With no key, all the
//        rows of a round go to one lane, and the lanes take turns.
// Keeps: nothing.
class Split final : public BatchOperator {
 public:
  Split(QueryContext& context, std::vector<size_t> key_columns, size_t lanes)
      : BatchOperator(context), key_columns_(std::move(key_columns)), lanes_(lanes) {}

 private:
  void consume(Batch batch) override;

  std::vector<size_t> key_columns_;
  size_t lanes_;
  size_t rounds_ = 0;
};

}  // namespace weir
