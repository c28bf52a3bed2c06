#include "libweir/runtime/push_dataflow.h"

#include <utility>

namespace weir::embedded {

TaskRuntime::TaskRuntime(FunctionContext function_context)
    : functions(std::move(function_context)),
      memory([this] {
        throw SqlError(sqlstate::kOutOfMemory, "the task needs more than its {} MiB of memory",
                       memory.limit() >> 20)
            .with_hint(
                "Bound the query's state with a window or state_ttl, split it over more tasks, or give each "
                "more memory.");
      }),
      scheduler({.clock = [] { return int64_t{0}; }, .wake_host = [] {}}) {}

bool TaskRuntime::work() {
  const bool has_work = !failure_ && scheduler.has_work();
  if (has_work) scheduler.run_quantum();
  if (failure_) throw SqlError(*failure_);
  return has_work;
}

PushDataflow::PushDataflow(const plan::Plan& plan, TaskRuntime& runtime, Listener listener)
    : runtime_(runtime),
      listener_(std::move(listener)),
      ends_at_once_(plan.is_one_shot),
      dataflow_(plan, runtime.scheduler, *this,
                {.functions = runtime.functions, .fails_on_row_error = !listener_.on_row_error}) {}

void PushDataflow::start(const std::vector<std::optional<Rows>>& tables) {
  InputRound round{.is_last = ends_at_once_};
  for (const std::optional<Rows>& rows : tables)
    round.inputs.push_back(rows ? std::optional(Batch{.rows = *rows}) : std::nullopt);
  push(std::move(round));
}

void PushDataflow::push(InputRound round) {
  waiting_.push_back(std::move(round));
  ++unfinished_rounds_;
  dataflow_.has_input();
}

std::optional<InputRound> PushDataflow::next_round() {
  if (waiting_.empty()) return std::nullopt;
  InputRound round = std::move(waiting_.front());
  waiting_.pop_front();
  return round;
}

void PushDataflow::take(Batch batch) {
  const bool ends_round = batch.ends_round();
  if (ends_round) --unfinished_rounds_;
  if (batch.size() > 0) round_so_far_.push_back(std::move(batch));
  if (round_so_far_.empty() || (listener_.takes_whole_rounds && !ends_round)) return;
  std::vector<Batch> parts = std::exchange(round_so_far_, {});
  listener_.take(parts.size() == 1 ? std::move(parts[0]) : concatenate(parts));
}

Rows evaluate(const plan::Plan& plan, const std::vector<std::optional<Rows>>& tables,
              const FunctionContext& functions) {
  TaskRuntime runtime(functions);
  std::vector<Rows> parts = {Rows::empty(plan::types_of(plan.root.columns))};
  PushDataflow flow(plan, runtime, {.take = [&](Batch batch) { parts.push_back(std::move(batch.rows)); }});
  flow.start(tables);
  while (runtime.work()) continue;
  return concatenate(parts);
}

}  // namespace weir::embedded
