#include "planner/binder/binder.h"

#include <algorithm>

#include "planner/binder/expression_binder.h"
#include "planner/binder/shared_subplans.h"
#include "planner/logical/timing.h"
#include "planner/physical/physical_plan.h"

namespace weir {

using plan::Node;

namespace {

plan::Optimiser optimiser_for(const PlanContext& context) {
  if (context.optimiser) return *context.optimiser;
  std::string names;
  try {
    names = context.setting("optimiser_passes");
  } catch (const SqlError&) {
    // A host with no sessions, such as libweir, has no settings.
    return plan::Optimiser::standard();
  }
  return plan::Optimiser::named(names);
}

}  // namespace

void Binder::depend_on(const std::shared_ptr<const ObjectInfo>& object) {
  if (std::ranges::find(dependencies_, object) == dependencies_.end()) dependencies_.push_back(object);
}

std::optional<size_t> Binder::arrival_input(const Node& node, plan::ColumnId column) const {
  const size_t place = plan::index_of(node.columns, column);
  if (const auto* scan = node.as<plan::Scan>()) {
    const RelationInfo& object = *inputs_[scan->input].object;
    const bool is_arrival =
        object.is_base() && object.time_column && object.columns[scan->ordinals[place]].hidden;
    return is_arrival ? std::optional(scan->input) : std::nullopt;
  }
  if (const auto* project = node.as<plan::Project>()) {
    if (project->exprs[place].kind != plan::ExprKind::Column) return std::nullopt;
    column = project->exprs[place].id;
  }
  // Below any other node a row may wait, and the clock would make it late.
  const auto* join = node.as<plan::Join>();
  const bool passes_at_once = node.as<plan::Project>() || node.as<plan::Filter>() ||
                              node.as<plan::Expand>() || (join && join->method == plan::Join::Method::LookUp);
  if (!passes_at_once || !plan::ids_of(node.input().columns).contains(column)) return std::nullopt;
  return arrival_input(node.input(), column);
}

TimeDomain Binder::time_of(const Node& node, bool must_agree) const {
  return plan::time_of(node, inputs_, must_agree);
}

plan::LogicalPlan Binder::logical_plan(Node root, std::optional<int64_t> state_ttl) {
  const bool is_ordered = root.any(plan::needs_time_order);
  plan::Columns result = root.columns;
  return {.root = share_subplans(std::move(root)),
          .result = std::move(result),
          .inputs = std::move(inputs_),
          .dependencies = std::move(dependencies_),
          .columns = columns,
          .is_one_shot = mode == QueryMode::OneShot,
          .is_ordered = is_ordered,
          .state_ttl = state_ttl,
          .omitted_casts = build.omitted_casts};
}

plan::Plan Binder::finish(Node root, std::optional<int64_t> state_ttl) {
  const plan::Optimiser optimiser = optimiser_for(context);
  plan::LogicalPlan logical = plan::optimise(logical_plan(std::move(root), state_ttl), optimiser);
  return plan::physical_plan(std::move(logical), optimiser.can_fail, context.functions);
}

plan::Plan plan_query(PlanContext& context, const ast::Query& query, QueryMode mode) {
  Binder binder(context, mode);
  try {
    return binder.finish(binder.with_names_for_oids(
        binder.bind_query(query, nullptr, mode == QueryMode::OneShot ? QueryRole::Final : QueryRole::Inner)));
  } catch (SqlError& error) {
    throw std::move(error).at(query.offset);
  }
}

plan::Plan plan_definition(PlanContext& context, const ast::Create& create, OptionReader& options) {
  Binder binder(context, QueryMode::Continuous);
  return plan_definition(binder, create, options);
}

plan::Plan plan_definition(Binder& binder, const ast::Create& create, OptionReader& options) {
  try {
    Node root = binder.bind_query(*create.query, nullptr, QueryRole::Inner);
    const bool counts_ticks = !binder.time_of(root, false).type.is_timestamp();
    const std::optional<int64_t> state_ttl =
        counts_ticks ? options.integer("state_ttl", 1, INT64_MAX) : options.duration_micros("state_ttl");
    if (state_ttl == 0) throw options.invalid("state_ttl", "It must be longer than zero.");
    if (!create.watermark || !root.properties.is_stream) return binder.finish(std::move(root), state_ttl);

    plan::Columns named = root.columns;
    rename(named, create.column_aliases);
    Scope scope;
    scope.add_relation("", named);
    const plan::Expr time = scope.get(create.watermark->column).value;
    const plan::Retime retime{time.id, bind_watermark_delay(binder, *create.watermark, time.type),
                              binder.arrival_input(root, time.id)};
    return binder.finish(Node::over(std::move(root), retime), state_ttl);
  } catch (SqlError& error) {
    throw std::move(error).at(create.query->offset);
  }
}

Value plan_constant(PlanContext& context, const ast::Expr& expr, Type type) {
  Binder binder(context, QueryMode::OneShot);
  plan::Expr bound = ExpressionBinder(binder, Scope(), "this statement").bind_plain(expr);
  return binder.build.evaluate(binder.build.coerce(std::move(bound), type, Coercion::Assignment))
      .value_or(Value::null(type));
}

}  // namespace weir
