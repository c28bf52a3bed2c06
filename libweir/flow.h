#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "executor/dataflow/dataflow.h"
#include "executor/scheduler/scheduler.h"

namespace weir::embedded {

// What the flows of one task share. Its scheduler has only the caller's thread.
class Workshop {
 public:
  explicit Workshop(FunctionContext function_context);

  // Does a quantum of work, if there is any. Throws once a flow has failed.
  bool work();
  void fail(const SqlError& error) { failure_ = failure_.value_or(error); }

  FunctionContext functions;
  MemoryAccount memory;  // whatever takes it past its limit throws
  Scheduler scheduler;

 private:
  std::optional<SqlError> failure_;
};

// A dataflow that is given its rounds by hand.
class Flow final : private QueryHost {
 public:
  struct Listener {
    std::function<void(Batch)> take;
    std::function<void(const LateRow&)> on_late_row = [](const LateRow&) { WEIR_UNREACHABLE(); };
    // Without it, such a row fails the flow.
    std::function<void(const SqlError&, const Rows&, RowIndex)> on_row_error;
    // Otherwise a round, and even a step, may come to `take` in several batches.
    bool takes_whole_rounds = false;
  };

  // The plan must outlive it.
  Flow(const plan::Plan& plan, Workshop& workshop, Listener listener);

  // Gives it its first round, with an entry for each input: the rows of a table. Or else `restore` does.
  void start(const std::vector<std::optional<Rows>>& tables);
  void push(InputRound round);
  bool is_busy() const { return unfinished_rounds_ > 0; }
  Dataflow& dataflow() { return dataflow_; }

 private:
  MemoryAccount& memory() override { return workshop_.memory; }
  std::optional<InputRound> next_round() override;
  // Its task stops working when it has output, and a quantum makes little.
  bool has_room() const override { return true; }
  void take(Batch batch) override;
  void on_late_row(const LateRow& late) override { listener_.on_late_row(late); }
  void on_row_error(const SqlError& error, const Rows& rows, RowIndex row) override {
    listener_.on_row_error(error, rows, row);
  }
  void on_failure(const SqlError& error) override { workshop_.fail(error); }

  Workshop& workshop_;
  Listener listener_;
  bool ends_at_once_;
  std::deque<InputRound> waiting_;
  std::vector<Batch> round_so_far_;  // of output
  size_t unfinished_rounds_ = 0;
  Dataflow dataflow_;
};

// The rows of a plan that reads no stream. `tables` is as for Flow::start.
Rows evaluate(const plan::Plan& plan, const std::vector<std::optional<Rows>>& tables,
              const FunctionContext& functions);

}  // namespace weir::embedded
