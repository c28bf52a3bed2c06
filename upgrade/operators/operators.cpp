#include "upgrade/operators/operators.h"

#include <algorithm>
#include <set>

#include "upgrade/operators/decoders.h"

// Which operators Weir 0.1 built for a plan, in which order, and in how many lanes. Its image has their
// synopses in that order: the source's, and then each operator's after those of its inputs, lane by lane.
// This file repeats that release's choices, so that the planner's and the executor's may change.
namespace weir::format1 {
namespace {

using ColumnIds = std::vector<plan::ColumnId>;

bool is_stage(const plan::Node& node) {
  return node.as<plan::Filter>() || node.as<plan::Project>() || node.as<plan::ToStream>();
}

bool is_unbounded_window(const plan::Node& node) {
  return node.as<plan::Window>() && node.as<plan::Window>()->kind == plan::Window::Kind::Unbounded;
}

// The nodes that one operator ran, from the lowest up to `top`.
std::vector<const plan::Node*> nodes_of_operator(const plan::Node& top) {
  if (!top.as<plan::Aggregate>()) return {&top};
  std::vector<const plan::Node*> nodes = {&top, &top.input()};
  while (is_stage(*nodes.back())) nodes.push_back(&nodes.back()->input());
  const auto* window = nodes.back()->as<plan::Window>();
  if (!window || !window->is_summarised) return {&top};
  return {nodes.rbegin(), nodes.rend()};
}

const plan::Aggregate* aggregate_in(const plan::Node& node) {
  const auto* window = node.as<plan::ClosingWindow>();
  return window && window->aggregate ? &*window->aggregate : node.as<plan::Aggregate>();
}

// The columns of its first input by which a node could be split into lanes; none if it could not.
ColumnIds split_key_of(const plan::Node& node) {
  ColumnIds key;
  if (const auto* join = node.as<plan::Join>(); join && !join->interval_is_ttl) {
    for (const plan::JoinKey& pair : join->keys) key.push_back(pair.left);
  } else if (const auto* pattern = node.as<plan::Pattern>(); pattern && !pattern->partition.empty()) {
    key = pattern->partition[0];
  } else if (const auto* closing = node.as<plan::ClosingWindow>()) {
    if (closing->trigger.fires_again() || closing->fill || closing->ttl) return {};
    if (closing->kind != plan::ClosingWindow::Kind::Time) return closing->partition;
    if (closing->aggregate) key = closing->aggregate->keys;
  } else if (const auto* aggregate = node.as<plan::Aggregate>()) {
    key = aggregate->keys;
  } else if (const auto* window = node.as<plan::Window>()) {
    key = window->partition;
  } else if (const auto* top = node.as<plan::TopN>()) {
    key = top->partition;
  } else if (const auto* over = node.as<plan::Over>()) {
    key = over->partition;
  } else if (const auto* expire = node.as<plan::Expire>()) {
    key = expire->keys;
  } else if (node.as<plan::SetOperation>() || node.as<plan::Net>()) {
    for (size_t c = 0; c < node.columns.size(); ++c) key.push_back(node.input().columns[c].id);
  }
  return key;
}

bool inputs_keep_order(const plan::Node& node, bool keeps_order) {
  if (const plan::Aggregate* aggregate = aggregate_in(node)) {
    for (const plan::AggregateCall& call : aggregate->calls) {
      if (call.function && call.function->order_matters) return true;
    }
  }
  return node.as<plan::Limit>() ||
         (keeps_order && !node.as<plan::Sort>() && !node.properties.at_most_one_row);
}

// The key by which a node's rows were spread over lanes, with all the names of each of its columns. It is
// empty if they were in one lane, or were not spread by a key.
class LaneKey {
 public:
  LaneKey() = default;
  explicit LaneKey(const ColumnIds& key) {
    for (const plan::ColumnId column : key) parts_.push_back({column});
  }

  bool is_empty() const { return parts_.empty(); }
  bool is_among(const ColumnIds& columns) const {
    const auto is_named = [&](const std::set<plan::ColumnId>& names) {
      return std::ranges::find_first_of(names, columns) != names.end();
    };
    return !is_empty() && std::ranges::all_of(parts_, is_named);
  }

  // Goes from a node's first input to its output.
  void pass(const plan::Node& node) {
    if (const auto* join = node.as<plan::Join>()) {
      if (join->kind == plan::Join::Kind::Full) parts_.clear();
      if (join->kind != plan::Join::Kind::Inner) return;
      for (const plan::JoinKey& pair : join->keys) add_name(pair.left, pair.right);
    } else if (const auto* project = node.as<plan::Project>()) {
      for (size_t c = 0; c < node.columns.size(); ++c) pass_expression(project->exprs[c], node.columns[c].id);
    } else if (const plan::Aggregate* aggregate = aggregate_in(node)) {
      const size_t first = node.as<plan::ClosingWindow>() ? plan::ClosingWindow::kOwnColumns : 0;
      for (size_t k = 0; k < aggregate->keys.size(); ++k)
        add_name(aggregate->keys[k], node.columns[first + k].id);
    } else if (node.as<plan::Pattern>()) {
      parts_.clear();
    }
  }

 private:
  void pass_expression(const plan::Expr& expr, plan::ColumnId result) {
    if (expr.kind == plan::ExprKind::Column) return add_name(expr.id, result);
    for (auto& names : parts_) names.erase(result);
  }
  void add_name(plan::ColumnId column, plan::ColumnId name) {
    for (auto& names : parts_) {
      if (names.contains(column)) names.insert(name);
    }
  }

  std::vector<std::set<plan::ColumnId>> parts_;
};

void convert_window(const OperatorImage& image) {
  const bool is_partitioned = !image.node().as<plan::Window>()->partition.empty();
  is_partitioned ? convert_partitioned_window(image) : convert_sliding_window(image);
}

void convert_over(const OperatorImage& image) {
  const plan::Over::Method method = image.node().as<plan::Over>()->method;
  if (method == plan::Over::Method::InTimeOrder) convert_stream_over(image);
  if (method == plan::Over::Method::Incremental) convert_sorted_partitions(image);
}

void convert_retime(const OperatorImage& image) {
  image.convert_integer("watermark", "watermark");
  // Weir 0.1 believed every time, and so remembered none.
  image.begin("recent times", std::vector<Type>(5, TypeId::BigInt));
}

void convert_lane(const OperatorImage& image) {
  const plan::Node& node = image.node();
  if (image.nodes.size() > 1) return convert_summarised_window(image);
  if (node.as<plan::Window>()) return convert_window(image);
  if (node.as<plan::Aggregate>()) return convert_aggregate(image);
  if (node.as<plan::ClosingWindow>()) return convert_closing_window(image);
  if (node.as<plan::Pattern>()) return convert_pattern(image);
  if (const auto* join = node.as<plan::Join>())
    return join->interval ? convert_interval_join(image) : convert_join(image);
  if (node.as<plan::SetOperation>()) return convert_set_operation(image);
  if (node.as<plan::TopN>()) return convert_sorted_partitions(image);
  if (node.as<plan::Over>()) return convert_over(image);
  if (node.as<plan::Sample>()) return convert_sample(image);
  if (node.as<plan::Hold>() || node.as<plan::Snapshots>()) return convert_held_changes(image);
  if (node.as<plan::Retime>()) return convert_retime(image);
  if (node.as<plan::Expire>()) return convert_expire(image);
  if (const auto* net = node.as<plan::Net>(); net && net->final_only) convert_final_contents(image);
}

class DataflowImage {
 public:
  DataflowImage(size_t lanes, ByteReader& in, TableSink& out) : lanes_(lanes), in_(in), out_(out) {}

  // Converts the state of a node and of all below it. `keeps_order` says that the order of its rows mattered.
  // Stages that were dealt to lanes in turn need no account, since they kept no state and had no key.
  LaneKey convert(const plan::Node& top, bool keeps_order) {
    if (top.inputs.empty()) return {};
    if (is_stage(top) || is_unbounded_window(top)) {
      LaneKey key = convert(top.input(), keeps_order);
      key.pass(top);
      return key;
    }
    const OperatorImage image{nodes_of_operator(top), in_, out_};
    const plan::Node& lowest = *image.nodes.front();
    LaneKey key;
    for (const plan::Node& input : lowest.inputs) key = convert(input, inputs_keep_order(top, keeps_order));

    const ColumnIds own = split_key_of(lowest);
    if (lowest.inputs.size() > 1 || !key.is_among(own)) {
      const bool splits =
          lanes_ > 1 && !keeps_order && !lowest.properties.is_static && !lowest.as<plan::Net>();
      key = splits ? LaneKey(own) : LaneKey();
    }
    for (size_t left = key.is_empty() ? 1 : lanes_; left > 0; --left) convert_lane(image);
    for (const plan::Node* node : image.nodes) key.pass(*node);
    return key;
  }

 private:
  size_t lanes_;
  ByteReader& in_;
  TableSink& out_;
};

}  // namespace

void OperatorImage::convert_integer(std::string_view synopsis, std::string role) const {
  expect_synopsis(in, synopsis);
  begin(std::move(role), {TypeId::BigInt});
  out.write(row_of_integers({in.get<int64_t>()}));
}

void convert_operators(const plan::Plan& plan, size_t lanes, ByteReader& in, TableSink& out) {
  convert_source(plan, in, out);
  DataflowImage(lanes, in, out).convert(plan.root, plan.is_one_shot);
}

}  // namespace weir::format1
