#pragma once

#include "executor/operators/operator.h"
#include "executor/state/counted_rows.h"
#include "executor/state/due_queue.h"
#include "planner/logical/plan.h"

namespace weir {

// `state_ttl`, for the operator above it.
//
// Emits: its input; and for each key that has had no row for the time to live, once the watermark has passed
//        that, a row with the key and kForget.
// Keeps: each key until then.
class Expire final : public RoundOperator {
 public:
  Expire(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"keys", &keys_}, {"expiries", &expiries_}}; }
  // Columns: the key, and when it expires, or NULL if it has had no row with a time.
  StateTables tables() override;
  Time next_due() const override { return saturating_add(expiries_.next_due(), 1); }

 private:
  void consume(Batch round) override;

  int64_t ttl_;
  std::vector<size_t> key_columns_;
  CountedRows keys_;  // a key's count is 1 until it expires
  DueQueue expiries_;
};

}  // namespace weir
