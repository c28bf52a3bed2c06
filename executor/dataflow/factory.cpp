#include "executor/dataflow/factory.h"

#include "executor/joins/interval_join.h"
#include "executor/joins/join.h"
#include "executor/operators/aggregate.h"
#include "executor/operators/expand.h"
#include "executor/operators/expire.h"
#include "executor/operators/hold.h"
#include "executor/operators/net.h"
#include "executor/operators/ordering.h"
#include "executor/operators/retime.h"
#include "executor/operators/sample.h"
#include "executor/operators/set_operation.h"
#include "executor/operators/union_all.h"
#include "executor/over/over.h"
#include "executor/over/relation_over.h"
#include "executor/over/top_n.h"
#include "executor/patterns/fixed_sequence.h"
#include "executor/patterns/pattern.h"
#include "executor/windows/closing_window.h"
#include "executor/windows/hopping_aggregate.h"
#include "executor/windows/partitioned_window.h"
#include "executor/windows/sliding_window.h"
#include "executor/windows/summarised_window.h"

namespace weir {
namespace {

std::unique_ptr<Operator> make_over(QueryContext& context, const plan::Node& node) {
  const plan::Over::Method method = node.as<plan::Over>()->method;
  if (method == plan::Over::Method::InTimeOrder) return std::make_unique<StreamOver>(context, node);
  if (method == plan::Over::Method::Incremental) return std::make_unique<RelationOver>(context, node);
  return std::make_unique<BatchOver>(context, node);
}

}  // namespace

std::vector<const plan::Node*> nodes_run_with(const plan::Node& top) {
  std::vector<const plan::Node*> nodes = {&top};
  if (!top.as<plan::Aggregate>()) return nodes;
  do {
    nodes.insert(nodes.begin(), &nodes.front()->input());
  } while (Stages::can_run(*nodes.front()));
  const auto* window = nodes.front()->as<plan::Window>();
  return window && window->is_summarised ? nodes : std::vector{&top};
}

std::unique_ptr<Operator> make_operator(QueryContext& context, std::span<const plan::Node* const> nodes,
                                        size_t lane) {
  if (nodes.size() > 1) return std::make_unique<SummarisedWindow>(context, nodes);
  const plan::Node& node = *nodes[0];
  if (node.as<plan::Sample>()) return std::make_unique<Sample>(context, node);
  if (const auto* window = node.as<plan::Window>()) {
    if (window->partition.empty()) return std::make_unique<SlidingWindow>(context, node);
    return std::make_unique<PartitionedWindow>(context, node);
  }
  if (node.as<plan::Aggregate>()) return std::make_unique<Aggregate>(context, node);
  if (const auto* join = node.as<plan::Join>(); join && join->interval)
    return std::make_unique<IntervalJoin>(context, node);
  if (node.as<plan::Join>()) return std::make_unique<Join>(context, node);
  if (node.as<plan::Union>()) return std::make_unique<UnionAll>(context, false);
  if (node.as<plan::SetOperation>()) return std::make_unique<SetOperation>(context, node);
  if (node.as<plan::TopN>()) return std::make_unique<TopN>(context, node);
  if (const auto* window = node.as<plan::ClosingWindow>(); window && window->shares_slices)
    return std::make_unique<HoppingAggregate>(context, node);
  if (node.as<plan::ClosingWindow>()) return std::make_unique<ClosingWindow>(context, node, lane);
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

}  // namespace weir
