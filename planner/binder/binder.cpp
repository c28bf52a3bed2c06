#include "planner/binder/binder.h"

#include <algorithm>
#include <set>

#include "planner/binder/expression_binder.h"
#include "planner/rewrites/rewrites.h"

namespace weir {

using plan::Node;

namespace {

// Calls `visit` with each scan, and whether its changes can make the query emit.
template <class Visit>
void for_each_scan(const Node& node, bool drives_output, const Visit& visit) {
  if (const auto* scan = node.as<plan::Scan>()) visit(*scan, drives_output);
  const auto* join = node.as<plan::Join>();
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const bool is_looked_up = join && join->method != plan::Join::Method::Symmetric && i == 1;
    for_each_scan(node.inputs[i], drives_output && !is_looked_up, visit);
  }
}

// A query's time is that of its streams; with none, of its views over streams; with none, the server's clock.
int claim_on_time(const ObjectInfo& object) {
  if (object.is_stream) return 2;
  return object.time.origin == TimeDomain::Origin::Commits ? 0 : 1;
}

}  // namespace

std::vector<size_t> Binder::timing_inputs(const Node& node) const {
  std::set<size_t> read;
  int strongest = 0;
  for_each_scan(node, true, [&](const plan::Scan& scan, bool /*drives_output*/) {
    read.insert(scan.input);
    strongest = std::max(strongest, claim_on_time(*inputs_[scan.input].object));
  });
  std::erase_if(read, [&](size_t input) { return claim_on_time(*inputs_[input].object) < strongest; });
  return {read.begin(), read.end()};
}

TimeDomain Binder::time_of(const Node& node, bool must_agree) const {
  const std::vector<size_t> inputs = timing_inputs(node);
  if (inputs.empty()) return {};
  const ObjectInfo& first = *inputs_[inputs[0]].object;
  TimeDomain time = first.time;
  for (const size_t input : inputs) {
    const ObjectInfo& other = *inputs_[input].object;
    time.origin = std::max(time.origin, other.time.origin);
    if (const std::optional<Type> common = common_type(time.type, other.time.type)) {
      time.type = *common;
    } else if (must_agree) {
      throw SqlError(sqlstate::kDatatypeMismatch,
                     "the times of \"{}\" ({}) and \"{}\" ({}) cannot be compared", first.name,
                     first.time.type.name(), other.name, other.time.type.name())
          .with_hint("Give both a WATERMARK on a timestamp column, or both on a BIGINT column.");
    } else {
      time.type = TypeId::BigInt;
    }
  }
  return time;
}

plan::Plan Binder::finish(Node root) {
  const bool is_one_shot = mode == QueryMode::OneShot;
  const plan::Columns result = root.columns;
  root = plan::push_filters_down(std::move(root), columns);
  root = plan::prune_columns(std::move(root));
  root = plan::choose_methods(std::move(root), is_one_shot);
  root.columns = result;

  const TimeDomain time = time_of(root, is_ordered_ || (!is_one_shot && root.properties.is_stream));
  for (const size_t input : timing_inputs(root)) inputs_[input].sets_time = true;
  for_each_scan(root, true, [&](const plan::Scan& scan, bool drives_output) {
    plan::Input& input = inputs_[scan.input];
    input.drives_output |= drives_output;
    std::set<size_t> needed(input.ordinals.begin(), input.ordinals.end());
    needed.insert(scan.ordinals.begin(), scan.ordinals.end());
    input.ordinals.assign(needed.begin(), needed.end());
  });
  plan::Plan plan{std::move(root),         std::move(inputs_), is_one_shot, is_ordered_, time,
                  std::move(dependencies_)};
  if (is_one_shot) plan::find_key_lookups(plan);
  return plan;
}

plan::Plan plan_query(PlanContext& context, const ast::Query& query, QueryMode mode) {
  Binder binder(context, mode);
  try {
    return binder.finish(
        binder.bind_query(query, nullptr, mode == QueryMode::OneShot ? QueryRole::Final : QueryRole::Inner));
  } catch (SqlError& error) {
    throw std::move(error).at(query.offset);
  }
}

Value plan_constant(PlanContext& context, const ast::Expr& expr, Type type) {
  Binder binder(context, QueryMode::OneShot);
  plan::Expr bound = ExpressionBinder(binder, Scope(), "this statement").bind_plain(expr);
  return binder.build.evaluate(binder.build.coerce(std::move(bound), type, Coercion::Assignment))
      .value_or(Value::null(type));
}

}  // namespace weir
