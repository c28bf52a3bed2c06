#include <algorithm>

#include "planner/rewrites/rewrites.h"

namespace weir::plan {
namespace {

Node netted(Node node) {
  return node.properties.retracts && !node.as<Net>() ? Node::over(std::move(node), Net{}) : std::move(node);
}

bool can_fail(const Node& node) {
  return node.as<Expand>() || std::ranges::any_of(node.exprs(), &Expr::can_fail);
}

bool needs_net_input(const Node& node, const Node& input) {
  // With no keys, a change that is none would still be paired with the whole other side.
  const auto* join = node.as<Join>();
  const bool pairs_with_all = join && join->keys.empty() && join->method == Join::Method::Symmetric;
  const auto* over = node.as<Over>();
  const bool cannot_retract = node.as<Sort>() || (over && over->method == Over::Method::EachRound);
  return node.as<ToStream>() || pairs_with_all || cannot_retract ||
         (input.properties.has_transients && can_fail(node));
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

Node choose(Node node, bool steps_are_seen) {
  if (node.as<Hold>() && !steps_are_seen) return choose(std::move(node.inputs[0]), false);
  for (Node& input : node.inputs) {
    const bool shows_steps = node.as<Snapshots>() || (node.as<ToStream>() && !input.properties.in_windows);
    input = choose(std::move(input), steps_are_seen || shows_steps);
    if (needs_net_input(node, input)) input = netted(std::move(input));
  }
  node.derive_properties();
  if (steps_are_seen) return node;
  give_final_result_only(node);
  node.derive_properties();
  if (!node.properties.retracts || node.properties.in_windows) return node;
  const bool waits = !node.properties.is_static;
  return Node::over(std::move(node), Net{.final_only = waits});
}

}  // namespace

Node choose_methods(Node root, bool is_one_shot) { return netted(choose(std::move(root), !is_one_shot)); }

}  // namespace weir::plan
