#pragma once

#include "executor/operators/operator.h"

// The two ends of a query. They alone speak to its host, and so run on the host's thread. They keep nothing.
namespace weir {

// Takes rounds from the host, and emits a batch for each of the plan's inputs, or one if it has none.
// An input with no steps in the round gets a batch with no timeline and no columns.
class Feeder final : public Operator {
 public:
  Feeder(QueryContext& context, QueryHost& host) : Operator(context, Placement::Host), host_(host) {}

 private:
  size_t advance() override;

  QueryHost& host_;
};

// Hands the result to the host, as fast as it has room for it, and with it the reports and any failure.
class Emitter final : public Operator {
 public:
  Emitter(QueryContext& context, QueryHost& host) : Operator(context, Placement::Host), host_(host) {}

 private:
  size_t advance() override;
  void pass_on(const SqlError& error) override { host_.on_failure(error); }

  QueryHost& host_;
  uint64_t rounds_ = 0;
  bool has_ended_ = false;
};

}  // namespace weir
