#include "upgrade/plans/operator_runs.h"

#include <utility>

#include "executor/dataflow/dataflow.h"
#include "executor/operators/aggregate.h"
#include "executor/scheduler/scheduler.h"
#include "executor/state/state_table.h"

namespace weir::format1 {
namespace {

// Runs a plan on the caller's thread, for one round at most.
class LoneDataflow final : private QueryHost {
 public:
  LoneDataflow(const plan::Plan& plan, const FunctionContext& functions)
      : scheduler_({.clock = [] { return int64_t{0}; }, .wake_host = [] {}}),
        parts_{Rows::empty(plan::types_of(plan.root.columns))},
        dataflow_(plan, scheduler_, *this, {.functions = functions}) {}

  OperatorRun run(const std::vector<Rows>& inputs) {
    round_.emplace();
    for (const Rows& rows : inputs) round_->inputs.emplace_back(Batch{.rows = rows});
    dataflow_.has_input();
    while (!failure_ && scheduler_.has_work()) scheduler_.run_quantum();
    if (failure_) throw SqlError(*failure_);
    return {concatenate(parts_), tables(), failing_rows_};
  }

  TableSet tables() const {
    ByteWriter saved;
    dataflow_.save(saved);
    ByteReader in(saved.bytes());
    TableSet tables;
    read_tables(in, tables);
    return tables;
  }

 private:
  MemoryAccount& memory() override { return memory_; }
  std::optional<InputRound> next_round() override { return std::exchange(round_, std::nullopt); }
  bool has_room() const override { return true; }
  void take(Batch batch) override {
    if (batch.size() > 0) parts_.push_back(std::move(batch.rows));
  }
  void on_late_row(const LateRow& /*late*/) override { WEIR_UNREACHABLE(); }
  void on_row_error(const SqlError& /*error*/, const Rows& /*rows*/, RowIndex /*row*/) override {}
  void on_table_error(const SqlError& error, int diff) override {
    const std::string key = std::string(error.code) + error.message;
    if ((failing_rows_[key] += diff) == 0) failing_rows_.erase(key);
  }
  void on_failure(const SqlError& error) override { failure_ = error; }

  MemoryAccount memory_;
  Scheduler scheduler_;
  std::optional<InputRound> round_;
  std::vector<Rows> parts_;
  std::map<std::string, int64_t> failing_rows_;
  std::optional<SqlError> failure_;
  Dataflow dataflow_;
};

// Adds a table to the plan, and returns a scan of it that an operator cannot tell from `input`.
plan::Node table_in_place_of(const plan::Node& input, plan::Plan& plan) {
  RelationInfo table;
  for (const plan::Column& column : input.columns) table.columns.push_back({column.name, column.type});
  const plan::Scan scan{.input = plan.inputs.size(), .ordinals = first_places(input.columns.size())};
  plan.inputs.push_back(
      {.object = std::make_shared<const RelationInfo>(std::move(table)), .ordinals = scan.ordinals});
  return {scan, {}, input.columns, input.properties};
}

}  // namespace

OperatorRun run_operator(const plan::Node& node, const std::vector<Rows>& inputs,
                         const FunctionContext& functions) {
  plan::Plan plan;
  plan::Node alone{node.operation, {}, node.columns, node.properties};
  alone.id = node.id;
  for (const plan::Node& input : node.inputs) alone.inputs.push_back(table_in_place_of(input, plan));
  // An aggregate keeps less if it sees that it reads a window. An unbounded one changes no row.
  const auto* aggregate = node.as<plan::Aggregate>();
  if (aggregate && group_shape(*aggregate, node.input()).retraction == Retraction::OldestFirst)
    alone.inputs[0] = {plan::Window(), {alone.input()}, node.input().columns, node.input().properties};
  plan.root = plan::Node::over(std::move(alone), plan::Net());
  return LoneDataflow(plan, functions).run(inputs);
}

TableSet initial_tables(const plan::Plan& plan, const FunctionContext& functions) {
  return LoneDataflow(plan, functions).tables();
}

}  // namespace weir::format1
