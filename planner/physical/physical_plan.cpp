#include "planner/physical/physical_plan.h"

#include <algorithm>
#include <set>

#include "planner/logical/timing.h"
#include "planner/physical/choices.h"

namespace weir::plan {
namespace {

// Only a correlated subquery turns a stream into a relation below a node that reads its times.
void refuse_rowtime_of_relation(const Node& root) {
  const auto reads_it = [](const Node& node) {
    const auto reads_time = [](const Expr& expr) { return expr.has(ExprKind::StepTime); };
    return std::ranges::any_of(node.exprs(), reads_time) && !node.properties.is_stream;
  };
  if (!root.any(reads_it)) return;
  throw SqlError(sqlstate::kNotSupported, "a subquery that reads the query around it has no rowtime")
      .with_hint("Select the stream's time column in it.");
}

void describe_inputs(Plan& plan) {
  for (const size_t input : timing_inputs(plan.root, plan.inputs)) plan.inputs[input].sets_time = true;
  for_each_scan(plan.root, [&](const Scan& scan, bool drives_output) {
    Input& input = plan.inputs[scan.input];
    input.drives_output |= drives_output;
    std::set<size_t> needed(input.ordinals.begin(), input.ordinals.end());
    needed.insert(scan.ordinals.begin(), scan.ordinals.end());
    input.ordinals.assign(needed.begin(), needed.end());
  });
}

}  // namespace

Plan physical_plan(LogicalPlan logical, const CanFail& can_fail, const Functions& functions) {
  Plan plan{.root = std::move(logical.root),
            .inputs = std::move(logical.inputs),
            .is_one_shot = logical.is_one_shot,
            .omitted_casts = std::move(logical.omitted_casts),
            .dependencies = std::move(logical.dependencies)};
  Node& root = plan.root;
  refuse_rowtime_of_relation(root);
  plan.is_ordered = logical.is_ordered || root.any(needs_time_order);

  if (logical.state_ttl) root = limit_state(std::move(root), *logical.state_ttl);
  root = choose_methods(std::move(root), plan.is_one_shot, can_fail);
  fit_sketches(root);
  share_slices(root, functions);
  for (AggregateCall* call : calls_that_need_spellings(root)) call->remembers_spelling = true;
  root.columns = std::move(logical.result);
  number_operators(root);

  plan.uses_time = plan.is_ordered || logical.state_ttl || root.any(waits_for_time);
  plan.time = time_of(root, plan.inputs, plan.uses_time || (!plan.is_one_shot && root.properties.is_stream));
  describe_inputs(plan);
  return plan;
}

}  // namespace weir::plan
