#pragma once

#include <optional>
#include <vector>

#include "executor/aggregates/group_table.h"
#include "executor/operators/operator.h"
#include "planner/logical/plan.h"

namespace weir {

// GROUP BY, or an aggregate without it, which always has one row.
//
// Emits:  for each step and each group that it touches, the group's old row removed and its new row added,
//         whether or not they differ. If the plan says so, only the rows at the end of input.
// Keeps:  each group's accumulators, until its last row has been retracted or it is told to forget
//         the group; over closing windows, for one round. No input rows.
// Sheds:  the accuracy of its sketches, which changes every group's row.
// Errors: a group whose value cannot be given, such as an overflowed sum, is reported and has no row
//         meanwhile.
class Aggregate final : public BatchOperator {
 public:
  Aggregate(QueryContext& context, const plan::Node& node);

  std::vector<NamedSynopsis> synopses() override { return {{"groups", &table_}}; }
  StateTables tables() override { return table_.tables(); }
  Slack slack() const override { return {.has_sketches = table_.has_sketches()}; }

 private:
  struct Script;

  void consume(Batch batch) override;
  void shrink_to(int halvings, const Batch& batch);
  void forget(const Batch& keys);
  void fold(const Batch& batch);
  // Folds steps that the batch holds whole.
  void fold_steps(const Batch& batch);
  void script_step(const Batch& batch, size_t first, size_t end, Script& script);
  // Folds a step that may go on in another batch. Its groups stay open, with no row, until it is closed.
  void fold_open(const Batch& batch);
  void close_open(const Batch& batch, StepIndex step, Boundary boundary);
  void run(const Batch& batch, Script& script);
  bool has_row(GroupId group) { return !is_grouped_ || table_.row_count(group) > 0; }

  bool is_grouped_;
  bool final_only_;
  bool retracts_;
  bool in_windows_;
  bool has_groups_ = false;
  GroupTable table_;

  // No step is open between rounds, unless the operator waits for the end of input.
  std::optional<StepIndex> open_step_;
  std::vector<GroupId> open_groups_;
  std::vector<RowIndex> last_touch_;  // for each group: its last row in the current step, or kNoRow
};

Accumulators::Call locate_call(const plan::AggregateCall& call, const plan::Columns& input);
GroupTable::Shape group_shape(const plan::Aggregate& aggregate, const plan::Node& input);

}  // namespace weir
