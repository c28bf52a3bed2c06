#include <algorithm>

#include "planner/physical/choices.h"

namespace weir::plan {
namespace {

void refuse_retraction(const AggregateCall& call, bool retracts, bool slides) {
  if (!call.function || call.function->sketching != Sketching::Adds || !retracts) return;
  throw SqlError(sqlstate::kNotSupported, "{} cannot take rows back, so it cannot follow {}",
                 call.function->name, slides ? "a sliding window or frame" : "a result that changes")
      .with_hint(
          "Use it on a stream, over a closing window such as [TUMBLE 1 MINUTE], or in a one-shot query.");
}

// The node from which an Aggregate gets its rows, through any that look at one row at a time.
Node& source_of(Node& aggregate) {
  Node* below = aggregate.inputs.data();
  while (below->as<Filter>() || below->as<Project>() || below->as<Net>()) below = below->inputs.data();
  return *below;
}

bool has_summary(const AggregateCall& call, const Window& window) {
  const Signature& function = *call.function;
  const bool is_total =
      function.name == "count" || (function.name == "sum" && Type(function.result).is_number());
  return !call.distinct && (function.sketching == Sketching::Merges || (is_total && window.approximation));
}

bool can_summarise(const Aggregate& aggregate, const Window& window) {
  const bool slides = window.kind == Window::Kind::Rows || window.kind == Window::Kind::Range;
  const bool groups_are_partitions = ColumnSet(aggregate.keys.begin(), aggregate.keys.end()) ==
                                     ColumnSet(window.partition.begin(), window.partition.end());
  return slides && (window.partition.empty() || groups_are_partitions) &&
         (window.approximation || !aggregate.calls.empty()) &&
         std::ranges::all_of(aggregate.calls,
                             [&](const AggregateCall& call) { return has_summary(call, window); });
}

// With no rows to take back, nothing is there in passing.
void drop_nets(Node& node) {
  if (node.as<Window>()) return;
  if (node.input().as<Net>()) node.inputs[0] = Node(std::move(node.inputs[0].inputs[0]));
  drop_nets(node.inputs[0]);
}

void fit_aggregate(Node& node) {
  Window* window = source_of(node).as<Window>();
  const Aggregate& aggregate = *node.as<Aggregate>();
  for (const AggregateCall& call : aggregate.calls)
    refuse_retraction(call, node.input().properties.retracts, window);
  if (!window || !can_summarise(aggregate, *window)) return;
  // A one-shot query reads it once, and may as well be exact.
  if (window->final_only) return window->approximation.reset();
  window->is_summarised = true;
  drop_nets(node);
}

}  // namespace

void fit_sketches(Node& root) {
  if (root.as<Aggregate>()) fit_aggregate(root);
  if (const auto* over = root.as<Over>()) {
    for (const OverCall& call : over->calls)
      refuse_retraction(call.call, over->start.distance.has_value(), true);
  }
  if (const auto* window = root.as<Window>(); window && window->approximation && !window->is_summarised) {
    throw SqlError(sqlstate::kNotSupported, "an APPROXIMATE window keeps no rows, and this query needs them")
        .at(window->approximation->offset)
        .with_hint(
            "Over it, select count, sum and sketches that merge, with no DISTINCT or join. With PARTITION "
            "BY, group by the same columns.");
  }
  for (Node& input : root.inputs) fit_sketches(input);
}

}  // namespace weir::plan
