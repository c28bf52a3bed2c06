#pragma once

#include <vector>

#include "executor/operators/operator.h"
#include "executor/synopses/ranking.h"
#include "planner/plan.h"

// ORDER BY, LIMIT and OFFSET. Ties break by the remaining columns.
namespace weir {

// The rows at a range of places in each partition's order.
//
// Emits: the rows that enter and leave that range.
// Keeps: all rows if its input retracts; if not, only those up to the end of the range.
class TopN final : public BatchOperator {
 public:
  TopN(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"ranking", &ranking_}}; }

 private:
  void consume(Batch batch) override { emit(ranking_.apply(batch)); }

  Ranking ranking_;
};

// Keeps a one-shot query's rows, and emits them in order at the end of input.
class Sort final : public BatchOperator {
 public:
  Sort(QueryContext& context, const plan::Node& node);

 private:
  void consume(Batch batch) override;

  KeyLayout order_;
  std::vector<Rows> parts_;
};

// Emits a range of a one-shot query's rows as they come, and ends the query after the last. Keeps no rows.
class Limit final : public BatchOperator {
 public:
  Limit(QueryContext& context, const plan::Node& node);

 private:
  void consume(Batch batch) override;

  size_t to_skip_;
  size_t to_take_;
  bool has_ended_ = false;
};

}  // namespace weir
