#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "executor/functions/kernel.h"
#include "executor/operators/late_rows.h"
#include "executor/operators/rounds.h"
#include "executor/query_host.h"
#include "executor/scheduler/queue.h"
#include "executor/scheduler/scheduler.h"
#include "executor/synopses/synopsis.h"

namespace weir {

// What the operators of one query share.
struct QueryContext {
  // Tells the host of the rows that raised errors: once each, and not again when they are retracted.
  void report(RowErrors errors, const Batch& batch) const;

  Scheduler& scheduler;
  QueryHost& host;
  size_t batch_rows;
  FunctionContext functions;
  bool has_failed = false;
  LateRows late_rows;
};

struct NamedSynopsis {
  std::string_view name;
  Synopsis* synopsis;
};

// A node of a running query. For each round on its inputs it emits one round, in which it never removes
// a row that it has not added. What it emits does not depend on how its input is cut into batches.
class Operator : public Task {
 public:
  explicit Operator(QueryContext& context) : Task(context.scheduler), context_(context) {}

  void add_input(Queue& queue) { inputs_.push_back(&queue); }
  void add_output(Queue& queue) { outputs_.push_back(&queue); }

  // All the state that it keeps between rounds.
  virtual std::vector<NamedSynopsis> synopses() { return {}; }
  // The least watermark at which it would act without a new row.
  virtual Time next_due() const { return kEndOfTime; }

 protected:
  // Does one piece of work of about a batch. Returns its cost in rows, or 0 if there is nothing to do.
  virtual size_t advance() = 0;

  // A batch that is far too long is sent on in parts.
  void emit(Batch batch, size_t output = 0);
  // The batch less its rows that have errors, which are reported.
  Batch without_failed(Batch batch, RowErrors errors) const;

  QueryContext& context_;
  std::vector<Queue*> inputs_;

 private:
  bool run(size_t quantum_rows) noexcept final;

  std::vector<Queue*> outputs_;
};

// An operator with one input, which it takes a batch at a time.
class BatchOperator : public Operator {
 public:
  using Operator::Operator;

 protected:
  virtual void consume(Batch batch) = 0;

 private:
  size_t advance() final;
};

// An operator with one input, which it takes a round at a time, so that it sees each step whole.
class RoundOperator : public Operator {
 public:
  using Operator::Operator;

 protected:
  virtual void consume(Batch round) = 0;

 private:
  size_t advance() final;

  RoundBuffer buffer_;
};

// Cuts a batch into runs of rows to forget and runs of others, and hands each on in turn.
void split_at_forgets(const Batch& batch, const std::function<void(const Batch&)>& on_changes,
                      const std::function<void(const Batch&)>& on_forgets);

// What an operator that waited for the end of input emits: `rows`, added in the last step of `last`.
Batch final_batch(Rows rows, const Batch& last);

}  // namespace weir
