#include "executor/patterns/event_tests.h"

#include <algorithm>

namespace weir {

ComparandLayout::ComparandLayout(const plan::Pattern& pattern) : by_input_(pattern.partition.size()) {
  for (const plan::Pattern::Event& event : pattern.events) {
    std::vector<size_t>& places = places_.emplace_back();
    for (const plan::Pattern::Comparison& comparison : event.comparisons) {
      std::vector<Comparand>& known = by_input_[pattern.events[comparison.event].input];
      const auto is_it = [&](const Comparand& other) {
        return other.event == comparison.event && other.expr == comparison.earlier;
      };
      places.push_back(std::ranges::find_if(known, is_it) - known.begin());
      if (places.back() == known.size()) known.push_back({comparison.event, comparison.earlier});
    }
  }
}

plan::Columns kept_columns(const plan::Node& node, size_t input) {
  const plan::ColumnSet kept = node.as<plan::Pattern>()->columns_kept(input);
  plan::Columns columns = node.inputs[input].columns;
  std::erase_if(columns, [&](const plan::Column& column) { return !kept.contains(column.id); });
  return columns;
}

EventTests::EventTests(const plan::Node& node, size_t input, const ComparandLayout& layout,
                       FunctionContext& functions) {
  const plan::Columns& columns = node.inputs[input].columns;
  for (const plan::Column& column : kept_columns(node, input))
    kept_columns_.push_back(plan::index_of(columns, column.id));
  for (const plan::Pattern::Event& event : node.as<plan::Pattern>()->events) {
    EventFilter& filter = filters_.emplace_back();
    filter.is_of_input = event.input == input;
    filter.is_absent = event.is_absent;
    if (!filter.is_of_input) continue;
    if (!event.own_tests.empty())
      filter.predicate.emplace(plan::conjunction(event.own_tests), columns, functions);
    for (const plan::Pattern::Comparison& comparison : event.comparisons)
      filter.own_sides.emplace_back(comparison.own, columns, functions);
  }
  size_t place = 0;
  for (const auto& [event, expr] : layout.of_input(input))
    filters_[event].for_later.emplace_back(place++, Evaluator(expr, columns, functions));
}

void EventTests::run(const Batch& round, EventStore& store, RowErrors& errors) {
  std::vector<uint8_t> is_wanted(round.size());
  for (EventFilter& filter : filters_) {
    if (!filter.is_of_input) continue;
    evaluate(filter, round, errors);
    if (filter.is_absent) continue;
    for (const RowIndex row : filter.passing) is_wanted[row] = 1;
  }
  failed_.assign(round.size(), 0);
  for (const RowError& failed : errors) failed_[failed.row] = 1;

  Selection wanted = row_range(0, round.size());
  std::erase_if(wanted, [&](RowIndex row) { return !is_wanted[row]; });
  const std::vector<Slot> stored = store.insert(round.rows.pick_columns(kept_columns_), wanted);
  slots_.resize(round.size());
  for (size_t i = 0; i < wanted.size(); ++i) slots_[wanted[i]] = stored[i];
  for (const EventFilter& filter : filters_) {
    for (size_t c = 0; c < filter.later.size(); ++c) {
      for (size_t i = 0; i < filter.passing.size(); ++i)
        store.set_comparand(slots_[filter.passing[i]], filter.for_later[c].first, filter.later[c][i]);
    }
  }
}

void EventTests::evaluate(EventFilter& filter, const Batch& round, RowErrors& errors) {
  filter.passing = filter.predicate ? filter.predicate->select(round, errors) : row_range(0, round.size());
  filter.place.assign(round.size(), kNoRow);
  for (size_t i = 0; i < filter.passing.size(); ++i) filter.place[filter.passing[i]] = i;
  filter.own.clear();
  filter.later.clear();
  if (filter.own_sides.empty() && filter.for_later.empty()) return;

  const Batch passing = filter.passing.size() == round.size() ? round : round.gather(filter.passing);
  const size_t known_errors = errors.size();
  for (Evaluator& side : filter.own_sides) filter.own.emplace_back(side.evaluate(passing, errors));
  for (auto& [place, side] : filter.for_later) filter.later.emplace_back(side.evaluate(passing, errors));
  for (RowError& failed : std::span(errors).subspan(known_errors)) failed.row = filter.passing[failed.row];
}

}  // namespace weir
