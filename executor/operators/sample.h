#pragma once

#include "common/random/random_sequence.h"
#include "executor/operators/operator.h"
#include "executor/state/counted_rows.h"
#include "planner/logical/plan.h"

namespace weir {

// TABLESAMPLE BERNOULLI. A stream's row is drawn by its place in the stream. A relation's is drawn by its
// values and by which copy it is, so that the sample depends only on the contents.
//
// Emits: the rows that are drawn, and their removals.
// Keeps: of a stream, a count; of a relation, each distinct row.
// Order: several rows of one step of a stream are counted sorted by their columns.
class Sample final : public RoundOperator {
 public:
  Sample(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override {
    return {{"rows seen", is_stream_ ? static_cast<Synopsis*>(&seen_) : &copies_}};
  }
  StateTables tables() override { return {is_stream_ ? seen_.table("rows seen") : copies_.table("rows")}; }

 private:
  void consume(Batch round) override;
  std::vector<uint64_t> places_in_relation(const Batch& round);

  double share_;
  RandomSequence draws_;
  bool is_stream_;
  bool one_row_a_step_;
  ValueSynopsis<uint64_t> seen_{0};
  CountedRows copies_;
};

}  // namespace weir
