#include "executor/dataflow/dataflow.h"

#include <algorithm>

#include "common/strings.h"
#include "executor/dataflow/error_routes.h"
#include "executor/dataflow/factory.h"
#include "executor/input/source.h"
#include "executor/operators/ends.h"
#include "executor/operators/pipeline.h"
#include "executor/operators/split.h"
#include "executor/operators/union_all.h"

namespace weir {
namespace {

constexpr size_t kSourceStage = 1;

// An unbounded window only says that a stream is to be read as a relation.
bool changes_no_row(const plan::Node& node) {
  const auto* window = node.as<plan::Window>();
  return window && window->kind == plan::Window::Kind::Unbounded;
}

// Arithmetic on plain numbers is done sooner than its rows could be passed to another thread.
bool is_worth_lanes(const plan::Node* node) {
  const auto is_dear = [](const plan::Expr& expr) {
    const auto is_wide = [](const plan::Expr& part) {
      return width_of(part.type.layout()) > sizeof(int64_t);
    };
    return !expr.args.empty() && (is_wide(expr) || std::ranges::any_of(expr.args, is_wide));
  };
  return !node->properties.is_static &&
         std::ranges::any_of(node->exprs(), [&](const plan::Expr& expr) { return expr.any(is_dear); });
}

}  // namespace

Dataflow::Dataflow(const plan::Plan& plan, Scheduler& scheduler, QueryHost& host, const Options& options)
    : plan_(plan),
      lanes_(std::min(options.lanes, kShards)),
      context_{TaskGroup(scheduler), host.memory(), options.functions, options.fails_on_row_error} {
  context_.error_routes = weir::error_routes(plan);
  Vertex& feeder = vertices_.emplace_back(Vertex{.label = "Input"});
  add_stage(feeder, std::make_unique<Feeder>(context_, host));
  auto source = std::make_unique<SourceOperator>(context_, plan);
  source_ = source.get();
  add_stage(vertices_.emplace_back(Vertex{.label = "Source", .state = OperatorState{.id = kSourceOperator}}),
            std::move(source));
  for (size_t i = 0; i < std::max<size_t>(plan.inputs.size(), 1); ++i) connect(feeder, 0, kSourceStage);

  // A one-shot query's rows may be inserted into a stream, in the order in which they come.
  Vertex& root = merged(build(plan.root, plan.is_one_shot));
  add({&root}, [&](size_t) { return std::make_unique<Emitter>(context_, host); }).label = "Output";
}

Dataflow::~Dataflow() { context_.tasks.stop(); }

Dataflow::Vertex& Dataflow::build(const plan::Node& node, bool order_is_needed) {
  if (node.inputs.empty()) return vertices_.emplace_back(Vertex{.lanes = {kSourceStage}, .nodes = {&node}});
  if (Stages::can_run(node) || changes_no_row(node)) return build_pipeline(node, order_is_needed);

  const std::vector<const plan::Node*> nodes = nodes_run_with(node);
  const plan::Node& lowest = *nodes.front();
  std::vector<Vertex*> inputs;
  for (const plan::Node& input : lowest.inputs)
    inputs.push_back(&build(input, plan::needs_input_order(node, order_is_needed)));
  inputs = into_lanes(lowest, std::move(inputs), order_is_needed);
  Vertex& vertex = add(inputs, [&](size_t lane) { return make_operator(context_, nodes, lane); });
  vertex.nodes = nodes;
  for (const size_t stage : vertex.lanes) stages_[stage].op->set_node(node);
  const std::vector<std::vector<plan::ColumnId>> keys = plan::independent_keys(lowest);
  vertex.state = {
      .id = node.id, .key_size = keys.empty() ? 0 : keys[0].size(), .keeps_order = order_is_needed};
  if (vertex.lanes.size() > 1) {
    vertex.partitioning = inputs[0]->partitioning;
    // Only an operator with one input goes on in the lanes of the one below it.
    vertex.state->lane_key =
        keys.size() == 1 ? vertex.partitioning.places_in(keys[0]) : first_places(keys[0].size());
  }
  for (const plan::Node* part : nodes) vertex.partitioning = vertex.partitioning.above(*part);
  return vertex;
}

Dataflow::Vertex& Dataflow::build_pipeline(const plan::Node& top, bool order_is_needed) {
  std::vector<const plan::Node*> chain;
  const plan::Node* below = &top;
  for (; Stages::can_run(*below) || changes_no_row(*below); below = &below->input()) chain.push_back(below);
  std::ranges::reverse(chain);

  Vertex* input = &build(*below, order_is_needed);
  for (; !chain.empty() && changes_no_row(*chain.front()); chain.erase(chain.begin()))
    input->nodes.push_back(chain.front());
  if (chain.empty()) return *input;
  if (input->lanes.size() < lanes_ && std::ranges::any_of(chain, is_worth_lanes))
    input = &split(*input, {}, {});

  Vertex& vertex = add({input}, [&](size_t) { return std::make_unique<Pipeline>(context_, chain); });
  vertex.nodes = chain;
  vertex.partitioning = input->partitioning;
  for (const plan::Node* node : chain) vertex.partitioning = vertex.partitioning.above(*node);
  return vertex;
}

// Gives the node's inputs in as many lanes as it is to have.
std::vector<Dataflow::Vertex*> Dataflow::into_lanes(const plan::Node& node, std::vector<Vertex*> inputs,
                                                    bool order_is_needed) {
  const std::vector<std::vector<plan::ColumnId>> keys = plan::independent_keys(node);
  if (keys.size() == 1 && inputs[0]->partitioning.keeps_together(keys[0])) return inputs;
  // A Net is too cheap to be worth lanes of its own.
  const bool splits =
      lanes_ > 1 && !keys.empty() && !order_is_needed && !node.properties.is_static && !node.as<plan::Net>();
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = &merged(*inputs[i]);
    if (splits) inputs[i] = &split(*inputs[i], node.inputs[i].columns, keys[i]);
  }
  return inputs;
}

Dataflow::Vertex& Dataflow::split(Vertex& input, const plan::Columns& columns,
                                  const std::vector<plan::ColumnId>& key) {
  const std::vector<size_t> places = plan::indexes_of(columns, key);
  std::vector<std::string> names;
  for (const size_t place : places) names.push_back(columns[place].name);
  Vertex& vertex = add({&input}, [&](size_t) { return std::make_unique<Split>(context_, places, lanes_); });
  vertex.label =
      fmt::format("Split into {} lanes {}", lanes_, key.empty() ? "in turn" : "by " + join(names, ", "));
  vertex.lanes.assign(lanes_, vertex.lanes[0]);
  vertex.partitioning = plan::Partitioning(key);
  return vertex;
}

Dataflow::Vertex& Dataflow::merged(Vertex& input) {
  if (input.lanes.size() == 1) return input;
  Vertex& vertex = vertices_.emplace_back(Vertex{.label = "Merge lanes by step", .inputs = {&input}});
  const bool is_net = input.nodes.back()->as<plan::Net>() != nullptr;
  const size_t stage = add_stage(vertex, std::make_unique<UnionAll>(context_, is_net));
  for (size_t lane = 0; lane < input.lanes.size(); ++lane) connect(input, lane, stage);
  return vertex;
}

// An operator in each of its inputs' lanes.
Dataflow::Vertex& Dataflow::add(const std::vector<Vertex*>& inputs,
                                const std::function<std::unique_ptr<Operator>(size_t)>& make) {
  Vertex& vertex = vertices_.emplace_back(Vertex{.inputs = {inputs.begin(), inputs.end()}});
  for (size_t lane = 0; lane < inputs[0]->lanes.size(); ++lane) {
    const size_t stage = add_stage(vertex, make(lane));
    for (const Vertex* input : inputs) connect(*input, lane, stage);
  }
  return vertex;
}

size_t Dataflow::add_stage(Vertex& vertex, std::unique_ptr<Operator> op) {
  op->set_up_gauges();
  stages_.push_back({std::move(op), &vertex, vertex.lanes.size()});
  return vertex.lanes.emplace_back(stages_.size() - 1);
}

void Dataflow::connect(const Vertex& from, size_t lane, size_t consumer) {
  if (from.is_leaf()) source_->add_leaf(*from.nodes.front());
  Operator& producer = *stages_[from.lanes[lane]].op;
  Stage& stage = stages_[consumer];
  Queue& queue = queues_.emplace_back(producer, *stage.op, queue_batches());
  producer.add_output(queue);
  stage.op->add_input(queue);
  stage.inputs.push_back({&from, from.lanes[lane], &queue});
}

Time Dataflow::next_due() const {
  Time due = kEndOfTime;
  for (const Stage& stage : stages_) due = std::min(due, stage.op->last_next_due());
  return due;
}

size_t Dataflow::state_bytes() const {
  size_t total = 0;
  for (const Stage& stage : stages_) {
    for (const Operator::Gauge& gauge : stage.op->gauges()) total += gauge.bytes;
  }
  return total;
}

Slack Dataflow::slack() const {
  Slack most;
  for (const Stage& stage : stages_) {
    const Slack own = stage.op->slack();
    most = {std::max(most.window_rows, own.window_rows), most.has_sketches || own.has_sketches};
  }
  return most;
}

std::vector<OperatorState> Dataflow::states() const {
  std::vector<OperatorState> states;
  for (const Vertex& vertex : vertices_) {
    if (!vertex.state) continue;
    OperatorState& state = states.emplace_back(*vertex.state);
    for (const size_t stage : vertex.lanes) state.lanes.push_back(stages_[stage].op->tables());
    WEIR_ASSERT(state.lanes[0].empty() == stages_[vertex.lanes[0]].op->gauges().empty());
  }
  return states;
}

void Dataflow::save(ByteWriter& out) const { save_state(states(), out); }

void Dataflow::restore(ByteReader& in) {
  restore_state(states(), in);
  for (const Stage& stage : stages_) stage.op->set_up_gauges();
  source_->skip_initial_round();
}

}  // namespace weir
