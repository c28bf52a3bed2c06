#include "planner/physical/distribution.h"

#include <algorithm>
#include <numeric>

#include "planner/physical/choices.h"
#include "planner/physical/shard_keys.h"

namespace weir::plan {
namespace {

using Kind = Distribution::Kind;

void renumber_inputs(Node& node, const Plan& whole, std::vector<Input>& inputs) {
  for (Node& input : node.inputs) renumber_inputs(input, whole, inputs);
  auto* scan = node.as<Scan>();
  if (!scan) return;
  const Input& read = whole.inputs[scan->input];
  scan->input = std::ranges::find(inputs, read.object, &Input::object) - inputs.begin();
  if (scan->input == inputs.size()) inputs.push_back(read);
}

Plan plan_of(Node root, const Plan& whole) {
  Plan part{.root = root.properties.retracts ? Node::over(std::move(root), Net{}) : std::move(root),
            .time = whole.time};
  renumber_inputs(part.root, whole, part.inputs);
  number_operators(part.root);
  return part;
}

ColumnId greatest_id(const Node& node) {
  ColumnId greatest = 0;
  for (const Column& column : node.columns) greatest = std::max(greatest, column.id);
  for (const Node& input : node.inputs) greatest = std::max(greatest, greatest_id(input));
  return greatest;
}

class Cutter {
 public:
  Cutter(const Plan& plan, Kind kind, ShardKeys keys = {}) : plan_(plan), keys_(std::move(keys)) {
    result_.kind = kind;
  }

  Distribution cut() && {
    Plan& body = result_.body;
    body.root = cut(plan_.root);
    number_operators(body.root);
    body.is_ordered = plan_.is_ordered;
    body.uses_time = plan_.uses_time;
    body.time = plan_.time;
    return std::move(result_);
  }

 private:
  // A copy of the node, with scans in place of the feeders. Its properties stay as they are.
  Node cut(const Node& node) {
    // Operators that count steps must see those of rows that a filter drops.
    const bool feeds = result_.kind == Kind::Whole ? node.inputs.empty() : is_stateless(node);
    if (feeds || is_fixed(node)) return add_feeder(node, node.columns);
    Node copy{node.operation, {}, node.columns, node.properties, node.depth};
    if (result_.kind == Kind::TwoStage && node.as<ClosingWindow>() && is_stateless(node.input())) {
      copy.inputs.push_back(add_first_stage(node, copy.as<ClosingWindow>()->aggregate->calls));
    } else {
      for (const Node& input : node.inputs) copy.inputs.push_back(cut(input));
    }
    return copy;
  }

  // Makes `calls` merge what the first stage sends.
  Node add_first_stage(const Node& window, std::vector<AggregateCall>& calls) {
    const Columns& input = window.input().columns;
    ColumnId id = greatest_id(plan_.root);
    Columns sent;
    for (AggregateCall& call : calls) {
      call.merges_states_of = types_at(input, indexes_of(input, call.args));
      sent.push_back({++id, TypeId::Bytea, "state of " + call.function->name});
      call.args = {id};
      call.filter.reset();
    }
    sent.push_back({++id, TypeId::BigInt, "rows"});
    Node scan = add_feeder(window.input(), sent);
    result_.feeders.back().first_stage_of = window;
    return scan;
  }

  Node add_feeder(const Node& node, const Columns& sent) {
    Feeder& feeder = result_.feeders.emplace_back(Feeder{plan_of(node, plan_), is_fixed(node)});
    if (const auto found = keys_.find(&node); found != keys_.end()) feeder.key = found->second;

    RelationInfo object{.name = fmt::format("feeder {}", result_.feeders.size()),
                        .kind = feeder.is_fixed ? ObjectKind::Table : ObjectKind::Stream,
                        .has_connector = true,
                        .is_stream = !feeder.is_fixed,
                        .time = plan_.time};
    for (const Column& column : sent) object.columns.push_back({column.name, column.type});
    Scan scan{.input = result_.body.inputs.size(),
              .ordinals = std::vector<size_t>(sent.size()),
              .is_stream = object.is_stream};
    std::iota(scan.ordinals.begin(), scan.ordinals.end(), 0);
    result_.body.inputs.push_back({.object = std::make_shared<const RelationInfo>(std::move(object)),
                                   .ordinals = scan.ordinals,
                                   .shown_columns = sent.size(),
                                   .sets_time = scan.is_stream});
    return {std::move(scan), {}, sent, node.properties};
  }

  const Plan& plan_;
  ShardKeys keys_;
  Distribution result_;
};

// Whether every stream that the node reads goes through a window that has no key and can run in two stages.
bool has_first_stages(const Node& node, const Functions& functions) {
  const auto* window = node.as<ClosingWindow>();
  if (window && is_stateless(node.input())) {
    return window->kind == ClosingWindow::Kind::Time && window->aggregate &&
           window->aggregate->keys.empty() && !window->trigger.fires_again() &&
           can_merge_calls(*window, functions);
  }
  if (is_fixed(node)) return true;
  return !node.inputs.empty() && std::ranges::all_of(node.inputs, [&](const Node& input) {
    return has_first_stages(input, functions);
  });
}

}  // namespace

Distribution keep_whole(const Plan& plan) { return Cutter(plan, Kind::Whole).cut(); }

Distribution distribute(Plan plan, const std::vector<ColumnId>& together, const Functions& functions) {
  if (is_fixed(plan.root)) {
    throw SqlError(sqlstate::kNotSupported, "the query reads no stream, so there is nothing to split")
        .with_hint("Declare its input with CREATE STREAM, or run it in the shell.");
  }
  plan.root = look_up_before_windows(std::move(plan.root));
  share_slices(plan.root, functions);
  if (is_stateless(plan.root)) return {Kind::Stateless, {{plan_of(plan.root, plan)}}};
  // An ordered query leaves out each late row, and a first stage cannot tell which are.
  if (!plan.is_ordered && has_first_stages(plan.root, functions)) return Cutter(plan, Kind::TwoStage).cut();
  return Cutter(plan, Kind::Keyed, find_shard_keys(plan, together)).cut();
}

}  // namespace weir::plan
