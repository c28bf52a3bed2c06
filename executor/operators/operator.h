#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "common/memory.h"
#include "executor/functions/kernel.h"
#include "executor/operators/concessions.h"
#include "executor/operators/reports.h"
#include "executor/operators/rounds.h"
#include "executor/scheduler/queue.h"
#include "executor/state/synopsis.h"

namespace weir {

// What the operators of one query share.
struct QueryContext {
  // Tells of the rows that raised errors: once each, and not again when they are retracted.
  void report(RowErrors errors, const Batch& batch);
  size_t batch_rows() const;

  TaskGroup tasks;
  MemoryAccount& memory;
  FunctionContext functions;
  bool fails_on_row_error = false;
  Reports reports;
  Concessions concessions;
  std::atomic<int64_t> rows_given_up = 0;
  ErrorRoutes error_routes;
};

struct NamedSynopsis {
  std::string_view name;
  Synopsis* synopsis;
};

// A node of a running query. For each round on its inputs it emits one round, in which it never removes
// a row that it has not added. What it emits does not depend on how its input is cut into batches.
// If it fails, its error follows its last batch, so the answer does not depend on which thread is ahead.
class Operator : public Task {
 public:
  struct Gauge {
    NamedSynopsis named;
    std::atomic<size_t> bytes;
  };

  explicit Operator(QueryContext& context, Placement placement = Placement::AnyThread)
      : Task(context.tasks, placement), context_(context), charge_(context.memory) {}

  // The dataflow sets an operator up with these before it first runs.
  void set_node(const plan::Node& node) { node_ = &node; }
  void add_input(Queue& queue) { inputs_.push_back(&queue); }
  void add_output(Queue& queue) { outputs_.push_back(&queue); }
  void set_up_gauges();

  // Any thread may read the gauges and the due time, which are up to date with all that has been emitted.
  const std::vector<Gauge>& gauges() const { return gauges_; }
  Time last_next_due() const { return next_due_.load(std::memory_order_relaxed); }
  // How much state it could give up. May be called only between rounds.
  virtual Slack slack() const { return {}; }
  // All the state of its synopses, as it is saved and restored between rounds.
  virtual StateTables tables() { return {}; }

 protected:
  // Does one piece of work of about a batch. Returns its cost in rows, or 0 if there is nothing to do.
  virtual size_t advance() = 0;
  // All the state that it keeps between rounds.
  virtual std::vector<NamedSynopsis> synopses() { return {}; }
  // The memory that it holds besides, for a round or a one-shot query that has yet to end.
  virtual size_t scratch_bytes() const { return 0; }
  // The least watermark at which it would act without a new row.
  virtual Time next_due() const { return kEndOfTime; }
  virtual void pass_on(const SqlError& error);

  // For work that may be far more than its input, to call every so often with the bytes that it has made so
  // far. Throws if the query has been stopped, as it is when it takes too much.
  void check_in(size_t bytes);
  CheckIn checking_in() {
    return [this](size_t bytes) { check_in(bytes); };
  }
  // A batch that is far too long is sent on in parts.
  void emit(Batch batch, size_t output = 0);
  void emit_whole(Batch batch, size_t output);
  // Sends the rows that raised errors along the node's route.
  void report(RowErrors errors, const Batch& batch) const { report_for(node_, std::move(errors), batch); }
  void report_for(const plan::Node* node, RowErrors errors, const Batch& batch) const;
  // The batch less its rows that have errors, which are reported.
  Batch without_failed(Batch batch, RowErrors errors) const;

  // The number of the round that it is working on.
  uint64_t round_number() const { return emitted_rounds_; }

  QueryContext& context_;
  std::vector<Queue*> inputs_;

 private:
  size_t work() noexcept final;
  void update_gauges();
  void update_charge(size_t more_bytes = 0);
  void send_emitted();

  const plan::Node* node_ = nullptr;  // whose rows it emits
  uint64_t emitted_rounds_ = 0;
  std::vector<Queue*> outputs_;
  std::vector<std::pair<Queue*, Batch>> emitted_;
  std::vector<Gauge> gauges_;
  MemoryCharge charge_;
  std::atomic<Time> next_due_ = kEndOfTime;
  bool has_failed_ = false;
};

// An operator with one input, which it takes a batch at a time, or in parts if one would outlast its quantum.
class BatchOperator : public Operator {
 public:
  using Operator::Operator;

 protected:
  virtual void consume(Batch batch) = 0;

 private:
  size_t advance() final;

  std::optional<Batch> in_hand_;
  size_t taken_ = 0;  // of its rows
};

// An operator with one input, which it takes a round at a time, so that it sees each step whole.
class RoundOperator : public Operator {
 public:
  using Operator::Operator;

 protected:
  virtual void consume(Batch round) = 0;
  size_t scratch_bytes() const override { return buffer_.unfinished_bytes(); }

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
