#include "planner/binder/binder.h"

#include <algorithm>
#include <set>

#include "planner/binder/expression_binder.h"
#include "planner/optimiser/rewrites.h"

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
int claim_on_time(const RelationInfo& object) {
  if (object.is_stream) return 2;
  return object.time.origin == TimeDomain::Origin::Commits ? 0 : 1;
}

bool needs_time_order(const Node& node) {
  using Sliding = plan::Window::Kind;
  using Closing = plan::ClosingWindow::Kind;
  if (const auto* window = node.as<plan::Window>())
    return window->kind == Sliding::Range || (window->kind == Sliding::Rows && !window->by_arrival);
  if (const auto* window = node.as<plan::ClosingWindow>())
    return window->kind != Closing::Time && !window->trigger.lateness;
  if (const auto* over = node.as<plan::Over>()) return over->method == plan::Over::Method::InTimeOrder;
  const auto* join = node.as<plan::Join>();
  return node.as<plan::Pattern>() || (join && join->interval && !node.properties.in_windows);
}

bool waits_for_time(const Node& node) {
  return node.as<plan::ClosingWindow>() || node.as<plan::Hold>() || node.as<plan::Snapshots>();
}

// Only a correlated subquery turns a stream into a relation below a node that reads its times.
void refuse_rowtime_of_relation(const Node& root) {
  const auto reads_it = [](const Node& node) {
    const auto reads_time = [](const plan::Expr& expr) { return expr.has(plan::ExprKind::StepTime); };
    return std::ranges::any_of(node.exprs(), reads_time) && !node.properties.is_stream;
  };
  if (!root.any(reads_it)) return;
  throw SqlError(sqlstate::kNotSupported, "a subquery that reads the query around it has no rowtime")
      .with_hint("Select the stream's time column in it.");
}

}  // namespace

void Binder::depend_on(const std::shared_ptr<const ObjectInfo>& object) {
  if (std::ranges::find(dependencies_, object) == dependencies_.end()) dependencies_.push_back(object);
}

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
  const std::vector<size_t> inputs = timing_inputs(node);
  if (inputs.empty()) return {};
  const RelationInfo& first = *inputs_[inputs[0]].object;
  TimeDomain time = first.time;
  for (const size_t input : inputs) {
    const RelationInfo& other = *inputs_[input].object;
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

plan::Plan Binder::finish(Node root, std::optional<int64_t> state_ttl) {
  const bool is_one_shot = mode == QueryMode::OneShot;
  const plan::Columns result = root.columns;
  root = plan::push_filters_down(std::move(root), columns);
  const bool is_ordered = root.any(needs_time_order);
  root = plan::prune_columns(std::move(root));
  refuse_rowtime_of_relation(root);
  if (state_ttl) root = plan::limit_state(std::move(root), *state_ttl);
  root = plan::choose_methods(std::move(root), is_one_shot);
  plan::fit_sketches(root);
  for (plan::AggregateCall* call : plan::calls_that_need_spellings(root))
    call->remembers_spelling = context.follows(Rule::DistinctSpelling);
  root.columns = result;
  plan::number_operators(root);

  const bool uses_time = is_ordered || state_ttl || root.any(waits_for_time);
  const TimeDomain time = time_of(root, uses_time || (!is_one_shot && root.properties.is_stream));
  for (const size_t input : timing_inputs(root)) inputs_[input].sets_time = true;
  for_each_scan(root, true, [&](const plan::Scan& scan, bool drives_output) {
    plan::Input& input = inputs_[scan.input];
    input.drives_output |= drives_output;
    std::set<size_t> needed(input.ordinals.begin(), input.ordinals.end());
    needed.insert(scan.ordinals.begin(), scan.ordinals.end());
    input.ordinals.assign(needed.begin(), needed.end());
  });
  plan::Plan plan{std::move(root),         std::move(inputs_), is_one_shot, is_ordered, uses_time, time,
                  std::move(dependencies_)};
  if (is_one_shot) plan::find_key_lookups(plan);
  return plan;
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
