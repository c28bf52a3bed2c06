#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "executor/dataflow/dataflow.h"
#include "executor/scheduler/scheduler.h"

namespace weir::embedded {

// The scheduler, memory account and function context that a task's dataflows share. All work is done on the
// caller's thread.
class TaskRuntime {
 public:
  explicit TaskRuntime(FunctionContext function_context);

  // Runs one quantum, and returns false if there was no work. Throws once any dataflow has failed.
  bool work();
  void fail(const SqlError& error) { failure_ = failure_.value_or(error); }

  FunctionContext functions;
  MemoryAccount memory;  // a charge that exceeds the limit throws
  Scheduler scheduler;

 private:
  std::optional<SqlError> failure_;
};

// A dataflow whose owner pushes rounds into it, and gets its output through callbacks.
class PushDataflow final : private QueryHost {
 public:
  struct Listener {
    std::function<void(Batch)> take;
    std::function<void(const LateRow&)> on_late_row = [](const LateRow&) { WEIR_UNREACHABLE(); };
    // Called for a row that raises an error. If it is not set, such a row fails the dataflow.
    std::function<void(const SqlError&, const Rows&, RowIndex)> on_row_error;
    // If false, a round, and even a step, may come to `take` in several batches.
    bool takes_whole_rounds = false;
  };

  // `plan` must outlive the dataflow.
  PushDataflow(const plan::Plan& plan, TaskRuntime& runtime, Listener listener);

  // Pushes the first round. `tables` has an entry for each input, which for a table holds its rows. A
  // dataflow that is restored is not started.
  void start(const std::vector<std::optional<Rows>>& tables);
  void push(InputRound round);
  bool is_busy() const { return unfinished_rounds_ > 0; }
  Dataflow& dataflow() { return dataflow_; }

 private:
  MemoryAccount& memory() override { return runtime_.memory; }
  std::optional<InputRound> next_round() override;
  // Output needs no back-pressure: the task stops working once it has some, and one quantum makes little.
  bool has_room() const override { return true; }
  void take(Batch batch) override;
  void on_late_row(const LateRow& late) override { listener_.on_late_row(late); }
  void on_row_error(const SqlError& error, const Rows& rows, RowIndex row) override {
    listener_.on_row_error(error, rows, row);
  }
  void on_failure(const SqlError& error) override { runtime_.fail(error); }

  TaskRuntime& runtime_;
  Listener listener_;
  bool ends_at_once_;
  std::deque<InputRound> waiting_;
  std::vector<Batch> round_so_far_;  // output that waits for the end of its round
  size_t unfinished_rounds_ = 0;
  Dataflow dataflow_;
};

// The rows of a plan that reads no stream. `tables` is as for PushDataflow::start.
Rows evaluate(const plan::Plan& plan, const std::vector<std::optional<Rows>>& tables,
              const FunctionContext& functions);

}  // namespace weir::embedded
