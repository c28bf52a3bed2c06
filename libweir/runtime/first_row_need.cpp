#include "libweir/runtime/first_row_need.h"

#include <algorithm>

#include "common/time/datetime.h"

namespace weir::embedded {
namespace {

// The steps, other than those of the shard's own rows, in which a node's output can change.
struct Timing {
  bool with_first_row = false;
  std::vector<PeriodicTimes> after_last_row;
};

bool acts_with_first_row(const plan::Node& node) {
  if (const auto* window = node.as<plan::Window>()) return window->kind == plan::Window::Kind::Range;
  const auto* pattern = node.as<plan::Pattern>();
  return pattern && std::ranges::any_of(pattern->events, [](const plan::Pattern::Event& event) {
           return event.duration.has_value();
         });
}

bool acts_after_last_row(const plan::Node& node) {
  if (const auto* join = node.as<plan::Join>())
    return join->interval && join->kind != plan::Join::Kind::Inner;
  if (const auto* over = node.as<plan::Over>()) return over->waits_for_peers;
  return node.as<plan::ClosingWindow>() || node.as<plan::Expire>();
}

// For a node that emits only after the last row of certain times, those times.
std::optional<PeriodicTimes> only_times_of(const plan::Node& node) {
  if (const auto* hold = node.as<plan::Hold>()) return PeriodicTimes{hold->every, hold->every - 1};
  const auto* window = node.as<plan::ClosingWindow>();
  if (!window || window->kind != plan::ClosingWindow::Kind::Time || window->trigger.fires_again())
    return std::nullopt;
  if (window->zone || window->ttl) return PeriodicTimes{};
  const int64_t last_tick = floor_mod(window->size - 1, window->slide);
  const int64_t before_start = window->slide - floor_mod(window->shift, window->slide);
  return PeriodicTimes{window->slide, floor_mod(last_tick - before_start, window->slide)};
}

// Whether the node can give another result if two steps of this input become one. A relation that is made of
// relations cannot, since it follows from their contents.
bool heeds_steps_of(const plan::Node& node, const plan::Node& input) {
  if (node.as<plan::ToStream>() || node.as<plan::Expire>()) return true;
  const bool takes_each_row_alone = node.as<plan::Filter>() || node.as<plan::Project>() ||
                                    node.as<plan::Expand>() || node.as<plan::Union>();
  return input.properties.is_stream && !takes_each_row_alone;
}

Timing timing_of(const plan::Node& node, std::optional<FirstRowNeed>& need) {
  Timing timing;
  bool heeds_first_row = false;
  for (const plan::Node& input : node.inputs) {
    const Timing below = timing_of(input, need);
    heeds_first_row |= below.with_first_row && heeds_steps_of(node, input);
    timing.with_first_row |= below.with_first_row;
    std::ranges::copy(below.after_last_row, std::back_inserter(timing.after_last_row));
  }
  if (heeds_first_row) {
    if (!need) need.emplace();
    for (const PeriodicTimes& times : timing.after_last_row) {
      if (std::ranges::count(need->also_at, times) == 0) need->also_at.push_back(times);
    }
  }

  if (const std::optional<PeriodicTimes> times = only_times_of(node)) return {.after_last_row = {*times}};
  timing.with_first_row |= acts_with_first_row(node);
  if (acts_after_last_row(node)) timing.after_last_row = {PeriodicTimes{}};
  return timing;
}

}  // namespace

Time PeriodicTimes::first_from(Time time) const {
  return saturating_add(time, floor_mod(phase - floor_mod(time, period), period));
}

std::optional<FirstRowNeed> first_row_need(const plan::Plan& body) {
  std::optional<FirstRowNeed> need;
  timing_of(body.root, need);
  return need;
}

}  // namespace weir::embedded
