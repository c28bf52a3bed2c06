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
#include "planner/logical/one_of.h"

namespace weir {
namespace {

// Makes the operator that a node stands for. Every choice here follows from what the plan has stored.
struct OperatorMaker {
  using Made = std::unique_ptr<Operator>;

  template <class Kind>
  Made make() const {
    return std::make_unique<Kind>(context, node);
  }

  Made operator()(const plan::Sample& /*spec*/) const { return make<Sample>(); }
  Made operator()(const plan::Aggregate& /*spec*/) const { return make<Aggregate>(); }
  Made operator()(const plan::SetOperation& /*spec*/) const { return make<SetOperation>(); }
  Made operator()(const plan::TopN& /*spec*/) const { return make<TopN>(); }
  Made operator()(const plan::Expand& /*spec*/) const { return make<Expand>(); }
  Made operator()(const plan::Hold& /*spec*/) const { return make<Hold>(); }
  Made operator()(const plan::Snapshots& /*spec*/) const { return make<Snapshots>(); }
  Made operator()(const plan::Retime& /*spec*/) const { return make<Retime>(); }
  Made operator()(const plan::Expire& /*spec*/) const { return make<Expire>(); }
  Made operator()(const plan::Limit& /*spec*/) const { return make<Limit>(); }
  Made operator()(const plan::Union& /*spec*/) const { return std::make_unique<UnionAll>(context, false); }
  Made operator()(const plan::Window& window) const {
    return window.partition.empty() ? make<SlidingWindow>() : make<PartitionedWindow>();
  }
  Made operator()(const plan::ClosingWindow& window) const {
    if (window.shares_slices) return make<HoppingAggregate>();
    return std::make_unique<ClosingWindow>(context, node, lane);
  }
  Made operator()(const plan::Join& join) const {
    return join.interval ? make<IntervalJoin>() : make<Join>();
  }
  Made operator()(const plan::Over& over) const {
    if (over.method == plan::Over::Method::InTimeOrder) return make<StreamOver>();
    return over.method == plan::Over::Method::Incremental ? make<RelationOver>() : make<BatchOver>();
  }
  Made operator()(const plan::Pattern& pattern) const {
    return pattern.is_fixed_sequence ? make<FixedSequence>() : make<Pattern>();
  }
  Made operator()(const plan::Sort& /*spec*/) const {
    return node.properties.in_windows ? make<SortSteps>() : make<Sort>();
  }
  Made operator()(const plan::Net& net) const {
    if (net.final_only) return make<FinalContents>();
    return std::make_unique<Net>(context);
  }
  // The source and the pipelines run these, and a finished plan has no Shared.
  template <
      plan::OneOf<plan::Scan, plan::Values, plan::Filter, plan::Project, plan::ToStream, plan::Shared> Kind>
  Made operator()(const Kind& /*spec*/) const {
    WEIR_UNREACHABLE();
  }

  QueryContext& context;
  const plan::Node& node;
  size_t lane;
};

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
  return std::visit(OperatorMaker{context, *nodes[0], lane}, nodes[0]->operation);
}

}  // namespace weir
