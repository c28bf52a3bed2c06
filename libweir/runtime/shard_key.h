#pragma once

#include <vector>

#include "executor/expressions/evaluator.h"
#include "executor/state/shards.h"
#include "planner/physical/distribution.h"

namespace weir::embedded {

// Says which shard each of a feeder's rows goes to.
class ShardKey {
 public:
  ShardKey(const plan::Feeder& feeder, FunctionContext functions) {
    for (const plan::Expr& part : feeder.key.value_or(std::vector<plan::Expr>()))
      parts_.emplace_back(part, feeder.plan.root.columns, functions);
  }

  std::vector<Shard> shards_for(const Rows& rows) {
    Rows key{.count = rows.count};
    // A row whose value fails may go anywhere. It fails again in its shard, which reports it.
    RowErrors errors;
    for (Evaluator& part : parts_) key.columns.push_back(part.evaluate({.rows = rows}, errors));
    return shards_of(key);
  }

 private:
  std::vector<Evaluator> parts_;
};

}  // namespace weir::embedded
