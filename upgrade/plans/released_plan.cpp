#include "upgrade/plans/released_plan.h"

#include "planner/binder/binder.h"
#include "planner/optimiser/optimiser.h"
#include "upgrade/plans/node_parts.h"
#include "upgrade/plans/released_functions.h"

namespace weir::format1 {
namespace {

class ReleasedBinder final : public Binder {
 public:
  explicit ReleasedBinder(PlanContext& plan_context) : Binder(plan_context, QueryMode::Continuous) {}

  // The ORDER BY of a view or subquery served only its own LIMIT.
  plan::Node bind_query(const ast::Query& query, const Scope* outer, QueryRole role) override {
    plan::Node node = Binder::bind_query(query, outer, role);
    forget_declared_order(node);
    return node;
  }

  // The alias of a join renamed no columns.
  Bound bind_from(const ast::FromItem& item, const Block& block) override {
    if (!std::holds_alternative<ast::Join>(item.source)) return Binder::bind_from(item, block);
    ast::FromItem join = item;
    join.column_aliases.clear();
    return Binder::bind_from(join, block);
  }

  // Aggregates took rows as they came.
  void order_sequences(plan::Node& /*rows*/, const std::vector<plan::Expr>& /*group_keys*/,
                       AggregateCalls& /*aggregates*/) override {}

  // A key had a result even if WHERE dropped all its rows.
  bool groups_by_partition(const BlockWindow& /*window*/) const override { return false; }

 private:
  // count(t.*) was count(*).
  void mark_rows(Bound& /*side*/, const Block& /*block*/) override {}

  static void forget_declared_order(plan::Node& node) {
    node.declared_order.clear();
    for (plan::Node& input : node.inputs) forget_declared_order(input);
  }
};

void drop_later_methods(plan::Node& node) {
  if (auto* over = node.as<plan::Over>()) over->waits_for_peers = false;
  for_each_call(node, [](plan::AggregateCall& call) { call.remembers_spelling = false; });
  for (plan::Node& input : node.inputs) drop_later_methods(input);
}

}  // namespace

void lift_expansion_limits(PlanContext& context) {
  context.expansion_limits = {.depth = SIZE_MAX, .added_parts = SIZE_MAX};
}

plan::Plan released_plan(const PlanContext& context, const ast::Create& create, OptionReader& options) {
  PlanContext released = context;
  lift_expansion_limits(released);
  // A view hid no rows from its reader's predicates, as is still so for a superuser. Only the query's own
  // call of current_setting could tell, and a constant has no part in how state is laid out.
  released.setting = [&](const std::string& name) {
    return name == "is_superuser" ? std::string("on") : context.setting(name);
  };
  released.optimiser = plan::Optimiser::named("push_filters,prune_columns");
  released.optimiser->can_fail = could_fail;

  ReleasedBinder binder(released);
  plan::Plan plan = plan_definition(binder, create, options);
  drop_later_methods(plan.root);
  return plan;
}

}  // namespace weir::format1
