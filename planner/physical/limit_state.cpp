#include <algorithm>

#include "planner/logical/time_bounds.h"
#include "planner/physical/choices.h"

namespace weir::plan {
namespace {

// Its rows keep coming, and none is ever taken back or forgotten.
bool only_grows(const Node& node) {
  const Properties& properties = node.properties;
  return !properties.retracts && !properties.is_static && !properties.in_windows && !node.as<Expire>();
}

// The columns by which a node keeps state, if it does so for every key that it has ever seen.
std::optional<std::vector<ColumnId>> lasting_keys(const Node& node) {
  if (node.inputs.size() != 1 || !only_grows(node.input())) return std::nullopt;
  std::vector<ColumnId> keys;
  if (const auto* aggregate = node.as<Aggregate>()) keys = aggregate->keys;
  if (const auto* window = node.as<Window>()) keys = window->partition;
  if (const auto* top = node.as<TopN>()) keys = top->partition;
  if (node.as<SetOperation>()) std::ranges::transform(node.columns, std::back_inserter(keys), &Column::id);
  if (const auto* window = node.as<ClosingWindow>(); window && window->kind == ClosingWindow::Kind::Count)
    keys = window->partition;
  if (const auto* over = node.as<Over>()) {
    const bool frees_by_time = over->method == Over::Method::InTimeOrder && over->is_range &&
                               over->start.distance &&
                               std::ranges::none_of(over->calls, &OverCall::counts_places);
    if (!frees_by_time) keys = over->partition;
  }
  return keys.empty() ? std::nullopt : std::optional(std::move(keys));
}

bool keeps_closed_windows(const Node& node) {
  const auto* window = node.as<ClosingWindow>();
  return window && window->trigger.mode == Trigger::Mode::Retracting && !window->ttl;
}

// Whether a node keeps every row that this input gives it.
bool keeps_rows_of(const Node& node, size_t input) {
  if (!only_grows(node.inputs[input])) return false;
  if (const auto* join = node.as<Join>())
    return join->method == Join::Method::Symmetric ? !join->interval : input == 1;
  if (const auto* top = node.as<TopN>()) return !top->limit;
  if (const auto* over = node.as<Over>()) return over->method == Over::Method::Incremental && !over->top;
  return node.as<Snapshots>();
}

// Whether a node has an aggregate that keeps values, and that no row ever leaves.
bool keeps_values(const Node& node) {
  if (node.inputs.size() != 1 || !only_grows(node.input())) return false;
  const auto keeps = [](const AggregateCall& call) {
    return call.distinct || (call.function && call.function->keeps_values);
  };
  if (const auto* over = node.as<Over>())
    return !over->start.distance && std::ranges::any_of(over->calls, keeps, &OverCall::call);
  const auto* aggregate = node.as<Aggregate>();
  return aggregate && std::ranges::any_of(aggregate->calls, keeps);
}

Node sliding_by(Node input, int64_t ttl) {
  return Node::over(std::move(input), Window{.kind = Window::Kind::Range, .size = ttl});
}

bool find_unbounded(const Node& node, std::vector<const Node*>& found) {
  bool is_below = false;
  bool keeps_rows = false;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    is_below |= find_unbounded(node.inputs[i], found);
    keeps_rows |= keeps_rows_of(node, i);
  }
  if (is_below) return true;
  keeps_rows |= node.as<Pattern>() && node.as<Pattern>()->is_unbounded();
  if (!keeps_rows && !keeps_values(node) && !lasting_keys(node) && !keeps_closed_windows(node)) return false;
  found.push_back(&node);
  return true;
}

bool groups_by_time(const Node& node) {
  const auto* aggregate = node.as<Aggregate>();
  if (!aggregate) return false;
  const Node& input = node.input();
  const auto is_time = [&](const Expr& part) {
    return time_offset_of(part, input.as<Project>() ? input.input() : input).has_value();
  };
  return std::ranges::any_of(aggregate->keys, [&](ColumnId key) {
    const size_t place = index_of(input.columns, key);
    return input.as<Project>() ? input.exprs()[place].any(is_time) : is_time(Expr::of(input.columns[place]));
  });
}

std::string advice_on(const Node& node) {
  if (const auto* pattern = node.as<Pattern>()) {
    return pattern->within ? "It remembers each key that can match no more. Start the pattern with EVERY, on "
                             "steps that NOT cannot stop."
                           : "Add WITHIN, so that a partial match is freed when it has waited that long.";
  }
  if (groups_by_time(node))
    return "It groups by time. A window such as [TUMBLE 1 HOUR] gives each result once, and then frees its "
           "state.";
  if (node.as<Join>() && node.properties.is_stream)
    return "Bound the streams' times against each other, as in b.ts BETWEEN a.ts AND a.ts + INTERVAL '1 "
           "hour', or set state_ttl.";
  if (keeps_values(node) && !lasting_keys(node)) return "It keeps values. Give the stream a window.";
  if (node.as<ClosingWindow>() && keeps_closed_windows(node))
    return "A RETRACTING result keeps its closed windows, unless state_ttl is set.";
  return "Give the stream a window, or set state_ttl = '1 day' to drop what has been untouched for that "
         "long.";
}

}  // namespace

Node limit_state(Node root, int64_t ttl) {
  for (Node& input : root.inputs) input = limit_state(std::move(input), ttl);
  if (keeps_closed_windows(root)) root.as<ClosingWindow>()->ttl = ttl;
  if (auto* pattern = root.as<Pattern>(); pattern && pattern->is_unbounded() && !pattern->within)
    pattern->within = ttl;
  auto* join = root.as<Join>();
  if (const auto keys = lasting_keys(root)) {
    root.inputs[0] = Node::over(std::move(root.inputs[0]), Expire{*keys, ttl});
  } else if (join && root.properties.is_stream && keeps_rows_of(root, 0)) {
    join->interval = {-ttl, ttl};
    join->interval_is_ttl = true;
  } else {
    for (size_t i = 0; i < root.inputs.size(); ++i) {
      if (keeps_rows_of(root, i)) root.inputs[i] = sliding_by(std::move(root.inputs[i]), ttl);
    }
  }
  root.derive_properties();
  return root;
}

std::vector<Notice> unbounded_state_notices(const Plan& plan) {
  std::vector<const Node*> found;
  find_unbounded(plan.root, found);
  std::vector<Notice> notices;
  for (const Node* node : found) {
    const std::string text = describe(*node, plan);
    notices.push_back(Notice(sqlstate::kNotice, "the state of this operator can grow without bound: {}",
                             text.substr(0, text.find('\n')))
                          .with_hint(advice_on(*node)));
  }
  return notices;
}

}  // namespace weir::plan
