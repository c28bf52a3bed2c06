#include <algorithm>

#include "planner/physical/choices.h"

namespace weir::plan {
namespace {

Node netted(Node node) {
  return node.properties.retracts && !node.as<Net>() ? Node::over(std::move(node), Net{}) : std::move(node);
}

// Whether most of its changes remove and add the very same row, as those of a running maximum do.
bool seldom_changes(const Node& node) {
  if (node.as<Project>() || node.as<Filter>()) return seldom_changes(node.input());
  const auto is_extreme = [](const AggregateCall& call) {
    return call.function->name == "min" || call.function->name == "max";
  };
  const auto* aggregate = node.as<Aggregate>();
  return aggregate && std::ranges::all_of(aggregate->calls, is_extreme);
}

bool needs_net_input(const Node& node, const Node& input, const CanFail& can_fail) {
  // With no keys, a change that is none would still be paired with the whole other side.
  const auto* join = node.as<Join>();
  const bool pairs_with_all = join && join->keys.empty() && join->method == Join::Method::Symmetric;
  const auto* over = node.as<Over>();
  const bool cannot_retract = node.as<Sort>() || (over && over->method == Over::Method::EachRound);
  const bool keeps_rows = join || over || node.as<Aggregate>() || node.as<TopN>();
  return node.as<ToStream>() || pairs_with_all || cannot_retract || (keeps_rows && seldom_changes(input)) ||
         (input.properties.has_transients &&
          (node.as<Expand>() || std::ranges::any_of(node.exprs(), can_fail)));
}

void give_final_result_only(Node& node) {
  const bool waits = !node.properties.is_static && !node.properties.in_windows;
  if (auto* window = node.as<Window>()) window->final_only = window->kind != Window::Kind::Unbounded;
  if (auto* aggregate = node.as<Aggregate>()) aggregate->final_only = waits;
  if (auto* over = node.as<Over>(); over && over->method == Over::Method::Incremental)
    over->method = waits ? Over::Method::Final : Over::Method::EachRound;
  auto* join = node.as<Join>();
  if (join && join->kind != Join::Kind::Full && !node.inputs[1].properties.is_stream) {
    join->method = node.inputs[1].properties.is_static ? Join::Method::LookUp : Join::Method::FinalLookUp;
  }
}

// Row numbers over a top-N in the same order need no ranking of their own.
void merge_top_n(Node& node) {
  auto* over = node.as<Over>();
  const auto* top = over ? node.input().as<TopN>() : nullptr;
  if (!top || over->method != Over::Method::Incremental || over->top || top->skip > 0 || !top->limit) return;
  const auto is_row_number = [](const OverCall& call) { return call.kind == OverCall::Kind::RowNumber; };
  const auto same_key = [](const SortKey& a, const SortKey& b) {
    return a.column == b.column && a.descending == b.descending && a.nulls_first == b.nulls_first;
  };
  if (!std::ranges::all_of(over->calls, is_row_number) || over->partition != top->partition ||
      !std::ranges::equal(over->order, top->order, same_key)) {
    return;
  }
  over->top = Over::Top{.places = *top->limit};
  node.inputs[0] = Node(std::move(node.inputs[0].inputs[0]));
}

// How much of a node's output matters.
enum class Sight : uint8_t {
  FinalResult,
  AtEachRow,  // a one-shot query looks it up for each row of a stream
  EveryStep,
};

// A one-shot query's look-up sees the present, unless it is in a sliding window.
Sight sight_of_input(const Node& node, size_t input, Sight own) {
  if (node.as<Snapshots>() || (node.as<ToStream>() && !node.input().properties.in_windows))
    return Sight::EveryStep;
  const auto* join = node.as<Join>();
  if (own == Sight::EveryStep || !join || join->method != Join::Method::LookUp || input == 0) return own;
  return slides(node.inputs[1]) ? Sight::AtEachRow : Sight::FinalResult;
}

Node choose(Node node, Sight sight, const CanFail& can_fail) {
  if (auto* over = node.as<Over>(); over && node.properties.in_windows)
    over->method = Over::Method::EachRound;
  if (sight != Sight::FinalResult) merge_top_n(node);
  if (node.as<Hold>() && sight == Sight::FinalResult)
    return choose(std::move(node.inputs[0]), sight, can_fail);
  // A join of two inputs runs as its right one is seen.
  Sight last = sight;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    Node& input = node.inputs[i];
    last = sight_of_input(node, i, sight);
    input = choose(std::move(input), last, can_fail);
    if (needs_net_input(node, input, can_fail)) input = netted(std::move(input));
  }
  node.derive_properties();
  if ((node.as<Join>() ? last : sight) != Sight::FinalResult) return node;
  give_final_result_only(node);
  node.derive_properties();
  if (!node.properties.retracts || node.properties.in_windows || sight != Sight::FinalResult) return node;
  const bool waits = !node.properties.is_static;
  return Node::over(std::move(node), Net{.final_only = waits});
}

}  // namespace

Node choose_methods(Node root, bool is_one_shot, const CanFail& can_fail) {
  return netted(choose(std::move(root), is_one_shot ? Sight::FinalResult : Sight::EveryStep, can_fail));
}

}  // namespace weir::plan
