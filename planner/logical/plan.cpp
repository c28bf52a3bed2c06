#include "planner/logical/plan.h"

#include <algorithm>

#include "common/limits.h"
#include "planner/logical/one_of.h"
#include "planner/logical/time_bounds.h"

namespace weir::plan {
namespace {

// Each of these gets the properties that all the node's inputs have together, and corrects them.

void derive(const Scan& scan, const Node& /*node*/, Properties& out) {
  out = {.is_stream = scan.is_stream,
         .retracts = !scan.is_stream && !scan.is_snapshot,
         .is_static = scan.is_snapshot,
         .one_row_a_step = scan.is_stream && scan.is_base};
}

void derive(const Values& /*values*/, const Node& /*node*/, Properties& out) { out = {.is_static = true}; }

void derive(const Window& window, const Node& node, Properties& out) {
  const bool slides = window.kind != Window::Kind::Unbounded && !window.final_only;
  out = {.retracts = slides,
         .has_transients =
             slides && window.kind == Window::Kind::Rows && !node.input().properties.one_row_a_step};
}

void derive(const Expand& /*expand*/, const Node& /*node*/, Properties& out) {
  out.one_row_a_step = out.at_most_one_row = false;
}

void derive(const ClosingWindow& window, const Node& /*node*/, Properties& out) {
  const bool retracts = window.trigger.mode == Trigger::Mode::Retracting;
  out = {.retracts = retracts, .has_transients = retracts, .in_windows = !retracts};
}

void derive(const Aggregate& aggregate, const Node& /*node*/, Properties& out) {
  out = {.retracts = !aggregate.final_only && !out.is_static && !out.in_windows,
         .is_static = out.is_static,
         .at_most_one_row = aggregate.keys.empty()};
}

void derive(const Join& join, const Node& node, Properties& out) {
  if (join.method != Join::Method::Symmetric) {
    out = node.input().properties;
  } else {
    out.retracts |= join.kind != Join::Kind::Inner && !join.interval;
    out.has_transients = out.retracts;
  }
  out.one_row_a_step = out.at_most_one_row = false;
}

void derive(const Sort& /*sort*/, const Node& /*node*/, Properties& out) { out.one_row_a_step = false; }

void derive(const Union& /*all*/, const Node& /*node*/, Properties& out) {
  out.one_row_a_step = out.at_most_one_row = false;
}

void derive(const SetOperation& operation, const Node& node, Properties& out) {
  const bool retracts =
      out.retracts || operation.kind == SetOperation::Kind::Except || node.input().as<Expire>();
  out = {.retracts = retracts, .has_transients = retracts, .is_static = out.is_static};
}

void derive(const TopN& top, const Node& /*node*/, Properties& out) {
  out = {.retracts = true,
         .has_transients = true,
         .is_static = out.is_static,
         .at_most_one_row = top.partition.empty() && top.limit == 1};
}

void derive(const ToStream& /*to_stream*/, const Node& /*node*/, Properties& out) {
  out = {.is_stream = true};
}

void derive(const Snapshots& /*snapshots*/, const Node& /*node*/, Properties& out) {
  out = {.is_stream = true};
}

void derive(const Over& over, const Node& /*node*/, Properties& out) {
  if (over.method == Over::Method::InTimeOrder) return;
  out = {.retracts = over.method == Over::Method::Incremental && !out.in_windows, .is_static = out.is_static};
}

void derive(const Hold& /*hold*/, const Node& /*node*/, Properties& out) {
  out.has_transients = out.one_row_a_step = false;
}

void derive(const Retime& /*retime*/, const Node& /*node*/, Properties& out) { out = {.is_stream = true}; }

void derive(const Pattern& /*pattern*/, const Node& /*node*/, Properties& out) { out = {.is_stream = true}; }

void derive(const Net& net, const Node& /*node*/, Properties& out) {
  out.retracts &= !net.final_only && !out.is_static;
  out.has_transients = false;
}

void derive(const Shared& shared, const Node& /*node*/, Properties& out) { out = shared.subplan->properties; }

// These keep their input's properties.
template <OneOf<Filter, Project, Limit, Expire, Sample> Kind>
void derive(const Kind& /*operation*/, const Node& /*node*/, Properties& /*out*/) {}

}  // namespace

Node Node::make(Operation operation, std::vector<Node> inputs, Columns columns) {
  Node node{std::move(operation), std::move(inputs), std::move(columns)};
  node.derive_properties();
  return node;
}

Node Node::over(Node input, Operation operation) {
  Columns columns = input.columns;
  return over(std::move(input), std::move(operation), std::move(columns));
}

Node Node::over(Node input, Operation operation, Columns columns) {
  std::vector<Node> inputs;
  inputs.push_back(std::move(input));
  return make(std::move(operation), std::move(inputs), std::move(columns));
}

void Node::derive_properties() {
  properties = {.is_stream = true, .is_static = true, .one_row_a_step = true, .at_most_one_row = true};
  depth = 1;
  for (const Node& input : inputs) {
    properties.is_stream &= input.properties.is_stream;
    properties.retracts |= input.properties.retracts;
    properties.has_transients |= input.properties.has_transients;
    properties.is_static &= input.properties.is_static;
    properties.one_row_a_step &= input.properties.one_row_a_step;
    properties.at_most_one_row &= input.properties.at_most_one_row;
    properties.in_windows |= input.properties.in_windows;
    depth = std::max(depth, input.depth + 1);
  }
  if (depth > 2 * limits::kNesting) {
    throw SqlError(sqlstate::kTooComplex, "the query needs more than {} operators in a row",
                   2 * limits::kNesting)
        .with_hint("Split it into materialized views.");
  }
  const bool stays_in_windows = properties.in_windows && !as<ToStream>();
  std::visit([&](const auto& typed) { derive(typed, *this, properties); }, operation);
  properties.in_windows |= stays_in_windows;
  properties.is_stream |= properties.in_windows;
  properties.time_offsets = properties.is_stream ? derive_time_offsets(*this) : TimeOffsets();
}

bool Node::any(const std::function<bool(const Node&)>& test) const {
  return test(*this) || std::ranges::any_of(inputs, [&](const Node& input) { return input.any(test); });
}

std::span<Expr> Node::exprs() {
  if (auto* filter = as<Filter>()) return {&filter->predicate, 1};
  if (auto* project = as<Project>()) return project->exprs;
  if (auto* join = as<Join>()) return join->conditions;
  return {};
}

Node filter(Node input, std::vector<Expr> predicates) {
  if (predicates.empty()) return input;
  return Node::over(std::move(input), Filter{conjunction(std::move(predicates))});
}

Node extend(Node input, const Columns& added, std::vector<Expr> exprs) {
  Columns columns = input.columns;
  Project project;
  std::ranges::transform(columns, std::back_inserter(project.exprs), Expr::of);
  ColumnSet present = ids_of(columns);
  for (size_t i = 0; i < added.size(); ++i) {
    if (!present.insert(added[i].id).second) continue;
    columns.push_back(added[i]);
    project.exprs.push_back(std::move(exprs[i]));
  }
  if (columns.size() == input.columns.size()) return input;
  return Node::over(std::move(input), std::move(project), std::move(columns));
}

Node select(Node input, const Columns& columns) {
  if (std::ranges::equal(input.columns, columns, {}, &Column::id, &Column::id)) return input;
  Project project;
  std::ranges::transform(columns, std::back_inserter(project.exprs), Expr::of);
  return Node::over(std::move(input), std::move(project), columns);
}

Node project(Node input, std::vector<Expr> exprs, Columns columns) {
  return Node::over(std::move(input), Project{std::move(exprs)}, std::move(columns));
}

Node union_all(std::vector<Node> inputs) {
  if (inputs.size() == 1) return std::move(inputs[0]);
  Columns columns = inputs[0].columns;
  return Node::make(Union{}, std::move(inputs), std::move(columns));
}

// Each key comes once more as a row of NULLs, which every call's filter leaves out.
Node keep_empty_groups(Node aggregate, Node keys, ColumnMaker& columns) {
  Aggregate& spec = *aggregate.as<Aggregate>();
  const Column is_row = columns.make(TypeId::Boolean, "is a row");
  for (AggregateCall& call : spec.calls) call.filter = call.filter.value_or(is_row.id);
  std::vector<Node> parts;
  parts.push_back(extend(std::move(aggregate.inputs[0]), {is_row}, {Expr::constant(Value::boolean(true))}));

  std::vector<Expr> values;
  Columns names;
  for (const Column& column : parts[0].columns) {
    const size_t key = std::ranges::find(spec.keys, column.id) - spec.keys.begin();
    values.push_back(key < spec.keys.size() ? Expr::of(keys.columns[key])
                                            : Expr::constant(Value::null(column.type)));
    names.push_back(columns.make(column.type, column.name));
  }
  parts.push_back(project(std::move(keys), std::move(values), std::move(names)));
  aggregate.inputs[0] = union_all(std::move(parts));
  aggregate.derive_properties();
  return aggregate;
}

Node as_relation(Node input) {
  return input.properties.is_stream ? Node::over(std::move(input), Window{}) : std::move(input);
}

bool slides(const Node& relation) {
  const auto* window = relation.as<Window>();
  if (window) return window->kind == Window::Kind::Rows || window->kind == Window::Kind::Range;
  return !relation.properties.is_stream && std::ranges::any_of(relation.inputs, slides);
}

Node join(Node left, Node right, Join::Kind kind, std::vector<Expr> conditions) {
  Columns columns = left.columns;
  columns.insert(columns.end(), right.columns.begin(), right.columns.end());
  if (kind == Join::Kind::Inner && right.properties.is_stream && !left.properties.is_stream)
    std::swap(left, right);

  const bool looks_up = kind != Join::Kind::Full && left.properties.is_stream && !right.properties.is_stream;
  const std::optional<TickRange> interval = find_interval(conditions, left, right);
  // Unless it knows when a row can have no more partners, an outer join must be able to take its NULLs back.
  const bool is_relation = kind != Join::Kind::Inner && !looks_up && !interval;
  std::vector<Node> inputs;
  inputs.push_back(is_relation ? as_relation(std::move(left)) : std::move(left));
  inputs.push_back(is_relation ? as_relation(std::move(right)) : std::move(right));
  return Node::make(Join{kind,
                         looks_up ? Join::Method::LookUp : Join::Method::Symmetric,
                         {},
                         std::move(conditions),
                         interval},
                    std::move(inputs), std::move(columns));
}

void number_operators(Node& root) {
  OperatorId last = 0;
  const auto number = [&](const auto& self, Node& node) -> void {
    for (Node& input : node.inputs) self(self, input);
    node.id = ++last;
  };
  number(number, root);
}

std::vector<Type> Input::types() const {
  std::vector<Type> types;
  types.reserve(ordinals.size());
  for (const size_t ordinal : ordinals) types.push_back(object->columns[ordinal].type);
  return types;
}

Schema Plan::schema() const {
  Schema schema;
  for (const Column& column : root.columns) schema.push_back({column.name, column.type});
  return schema;
}

}  // namespace weir::plan
