#include "executor/dataflow.h"

#include <algorithm>
#include <sstream>

#include "executor/operators/aggregate.h"
#include "executor/operators/closing_window.h"
#include "executor/operators/expand.h"
#include "executor/operators/expire.h"
#include "executor/operators/fixed_sequence.h"
#include "executor/operators/hold.h"
#include "executor/operators/hopping_aggregate.h"
#include "executor/operators/interval_join.h"
#include "executor/operators/join.h"
#include "executor/operators/net.h"
#include "executor/operators/ordering.h"
#include "executor/operators/over.h"
#include "executor/operators/pattern.h"
#include "executor/operators/pipeline.h"
#include "executor/operators/retime.h"
#include "executor/operators/sink.h"
#include "executor/operators/sliding_window.h"
#include "executor/operators/source.h"
#include "executor/operators/tally.h"
#include "executor/operators/union_all.h"

namespace weir {
namespace {

// An unbounded window only says that a stream is to be read as a relation.
bool changes_no_row(const plan::Node& node) {
  const auto* window = node.as<plan::Window>();
  return window && window->kind == plan::Window::Kind::Unbounded;
}

std::unique_ptr<Operator> make_over(QueryContext& context, const plan::Node& node) {
  const plan::Over::Method method = node.as<plan::Over>()->method;
  if (method == plan::Over::Method::InTimeOrder) return std::make_unique<StreamOver>(context, node);
  if (method == plan::Over::Method::Incremental) return std::make_unique<RelationOver>(context, node);
  return std::make_unique<BatchOver>(context, node);
}

std::unique_ptr<Operator> make_operator(QueryContext& context, const plan::Node& node) {
  if (Pipeline::can_run(node)) return std::make_unique<Pipeline>(context);
  if (node.as<plan::Window>()) return std::make_unique<SlidingWindow>(context, node);
  if (node.as<plan::Aggregate>()) return std::make_unique<Aggregate>(context, node);
  if (const auto* join = node.as<plan::Join>(); join && join->interval)
    return std::make_unique<IntervalJoin>(context, node);
  if (node.as<plan::Join>()) return std::make_unique<Join>(context, node);
  if (node.as<plan::Union>()) return std::make_unique<UnionAll>(context);
  if (node.as<plan::Tally>()) return std::make_unique<Tally>(context, node);
  if (node.as<plan::TopN>()) return std::make_unique<TopN>(context, node);
  if (node.as<plan::ClosingWindow>() && HoppingAggregate::can_run(node))
    return std::make_unique<HoppingAggregate>(context, node);
  if (node.as<plan::ClosingWindow>()) return std::make_unique<ClosingWindow>(context, node);
  if (node.as<plan::Over>()) return make_over(context, node);
  if (const auto* pattern = node.as<plan::Pattern>(); pattern && pattern->is_fixed_sequence)
    return std::make_unique<FixedSequence>(context, node);
  if (node.as<plan::Pattern>()) return std::make_unique<Pattern>(context, node);
  if (node.as<plan::Expand>()) return std::make_unique<Expand>(context, node);
  if (node.as<plan::Hold>()) return std::make_unique<Hold>(context, node);
  if (node.as<plan::Snapshots>()) return std::make_unique<Snapshots>(context, node);
  if (node.as<plan::Retime>()) return std::make_unique<Retime>(context, node);
  if (node.as<plan::Expire>()) return std::make_unique<Expire>(context, node);
  if (node.as<plan::Sort>() && node.properties.in_windows) return std::make_unique<SortSteps>(context, node);
  if (node.as<plan::Sort>()) return std::make_unique<Sort>(context, node);
  if (node.as<plan::Limit>()) return std::make_unique<Limit>(context, node);
  if (node.as<plan::Net>()->final_only) return std::make_unique<FinalContents>(context, node);
  return std::make_unique<Net>(context);
}

}  // namespace

Dataflow::Dataflow(const plan::Plan& plan, QueryContext context)
    : plan_(plan), context_(std::move(context)), source_(std::make_unique<SourceOperator>(context_, plan)) {
  for (const NamedSynopsis& named : source_->synopses()) synopses_.push_back(named.synopsis);
  add(std::make_unique<Sink>(context_), {&build(plan.root)});
}

Dataflow::~Dataflow() = default;

Dataflow::Vertex& Dataflow::build(const plan::Node& node) {
  if (node.inputs.empty()) return vertices_.emplace_back(Vertex{.nodes = {&node}});
  std::vector<Vertex*> inputs;
  inputs.reserve(node.inputs.size());
  for (const plan::Node& input : node.inputs) inputs.push_back(&build(input));

  const bool fuses =
      changes_no_row(node) || (Pipeline::can_run(node) && dynamic_cast<Pipeline*>(inputs[0]->op.get()));
  Vertex& vertex = fuses ? *inputs[0] : add(make_operator(context_, node), inputs);
  if (Pipeline::can_run(node)) dynamic_cast<Pipeline&>(*vertex.op).append(node);
  vertex.nodes.push_back(&node);
  return vertex;
}

Dataflow::Vertex& Dataflow::add(std::unique_ptr<Operator> op, const std::vector<Vertex*>& inputs) {
  for (const Vertex* input : inputs) {
    Operator& producer = input->op ? *input->op : *source_;
    if (!input->op) source_->add_leaf(*input->nodes.front());
    Queue& queue = queues_.emplace_back(producer, *op, context_.batch_rows);
    producer.add_output(queue);
    op->add_input(queue);
  }
  for (const NamedSynopsis& named : op->synopses()) synopses_.push_back(named.synopsis);
  return vertices_.emplace_back(Vertex{std::move(op), {}, {inputs.begin(), inputs.end()}});
}

void Dataflow::wake() {
  source_->wake();
  vertices_.back().op->wake();
}

Time Dataflow::next_due() const {
  Time due = source_->next_due();
  for (const Vertex& vertex : vertices_) {
    if (vertex.op) due = std::min(due, vertex.op->next_due());
  }
  return due;
}

std::optional<size_t> Dataflow::waiting_for() const {
  return next_due() == kEndOfTime ? std::nullopt : source_->slowest_input();
}

size_t Dataflow::state_bytes() const {
  size_t total = 0;
  for (const Synopsis* synopsis : synopses_) total += synopsis->bytes();
  return total;
}

void Dataflow::save(ByteWriter& out) const {
  for (const Synopsis* synopsis : synopses_) synopsis->save(out);
}

void Dataflow::restore(ByteReader& in) {
  for (Synopsis* synopsis : synopses_) synopsis->restore(in);
}

std::vector<std::string> Dataflow::explain() const {
  std::vector<std::string> lines = {plan_.root.properties.is_stream ? "Output: a stream"
                                                                    : "Output: a relation"};
  explain(*vertices_.back().inputs[0], 0, lines);
  lines.push_back(fmt::format("Source: {}", plan_.is_ordered
                                                ? "rows in time order, as the watermark reaches them"
                                                : "rows as they arrive"));
  for (const NamedSynopsis& named : source_->synopses())
    lines.push_back(fmt::format("  synopsis: {}", named.name));
  lines.push_back(fmt::format("Each <- is a queue of {} rows.", context_.batch_rows));
  return lines;
}

void Dataflow::explain(const Vertex& vertex, size_t depth, std::vector<std::string>& lines) const {
  const std::string indent(3 * depth, ' ');
  for (auto node = vertex.nodes.rbegin(); node != vertex.nodes.rend(); ++node) {
    std::string_view lead = node == vertex.nodes.rbegin() ? "<- " : "   ";
    std::istringstream text(plan::describe(**node, plan_));
    for (std::string line; std::getline(text, line); lead = "   ")
      lines.push_back(fmt::format("{}{}{}", indent, lead, line));
  }
  if (!vertex.op) return;
  for (const NamedSynopsis& named : vertex.op->synopses()) {
    lines.push_back(fmt::format("{}     synopsis: {}", indent, named.name));
  }
  for (const Vertex* input : vertex.inputs) explain(*input, depth + 1, lines);
}

}  // namespace weir
