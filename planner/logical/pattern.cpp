#include "planner/logical/pattern.h"

#include <algorithm>
#include <span>

namespace weir::plan {
namespace {

template <class Visit>
void for_each_value(const Pattern& pattern, const Visit& visit) {
  std::ranges::for_each(pattern.values, visit);
  for (const Pattern::Event& event : pattern.events) std::ranges::for_each(event.read_values, visit);
}

}  // namespace

bool Pattern::keeps_all(size_t event) const {
  bool is_needed = false;
  for_each_value(*this,
                 [&](const Value& value) { is_needed |= value.event == event && value.needs_all_events(); });
  return is_needed;
}

ColumnSet Pattern::columns_kept(size_t input) const {
  ColumnSet kept;
  for_each_value(*this, [&](const Value& value) {
    if (events[value.event].input != input) return;
    for (const Expr& arg : value.args) arg.collect_columns(kept);
    if (value.filter) value.filter->collect_columns(kept);
  });
  return kept;
}

ColumnSet Pattern::columns_read(size_t input) const {
  ColumnSet read = columns_kept(input);
  read.insert(partition[input].begin(), partition[input].end());
  for (const Event& event : events) {
    for (const Comparison& comparison : event.comparisons) {
      if (event.input == input) comparison.own.collect_columns(read);
      if (events[comparison.event].input == input) comparison.earlier.collect_columns(read);
    }
    if (event.input != input) continue;
    for (const Expr& test : event.own_tests) test.collect_columns(read);
    for (const Expr& test : event.other_tests) test.collect_columns(read);
  }
  return read;
}

bool Pattern::is_unbounded() const {
  const auto events_of = [&](const Step& step) {
    return std::span(events).subspan(step.first_event, step.end_event - step.first_event);
  };
  const auto has_deadline = [](const Event& event) { return event.duration.has_value(); };
  bool has_rearmed = false;
  bool always_restarts = always_starts;
  bool can_be_stopped = false;
  for (size_t s = 0; s < steps.size(); ++s) {
    const Step& step = steps[s];
    const bool ends_by_itself = step.is_either ? std::ranges::any_of(events_of(step), has_deadline)
                                               : std::ranges::all_of(events_of(step), has_deadline);
    const bool is_one_event = step.least == 1 && (step.is_either || events_of(step).size() == 1);
    const bool waits_for_ever = !within && (s == 0 ? !is_one_event : !ends_by_itself);
    if (waits_for_ever && (has_rearmed || !partition[0].empty())) return true;
    if (!within && step.most == INT64_MAX && s + 1 < steps.size() && keeps_all(step.first_event)) return true;
    if (!within && has_rearmed && step.rearms) return true;
    can_be_stopped |= std::ranges::any_of(events_of(step), &Event::is_absent);
    always_restarts |= step.rearms == 0 && !can_be_stopped;
    has_rearmed |= step.rearms.has_value();
  }
  // A key that has had its one attempt must be remembered.
  return !partition[0].empty() && !always_restarts;
}

}  // namespace weir::plan
