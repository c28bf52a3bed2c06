#include "executor/patterns/candidates.h"

#include <algorithm>

namespace weir {

CandidateFinder::CandidateFinder(QueryContext& context, const plan::Node& node, const ComparandLayout& layout,
                                 PartialMatches& state)
    : context_(context),
      pattern_(*node.as<plan::Pattern>()),
      layout_(layout),
      state_(state),
      other_tests_(pattern_.events.size()) {
  for (const plan::Pattern::Event& event : pattern_.events) {
    std::vector<size_t>& equalities = equalities_.emplace_back();
    // In a sequence one match at most waits for an event.
    for (size_t c = 0; c < event.comparisons.size() && !pattern_.is_sequence; ++c) {
      if (event.comparisons[c].is_equality()) equalities.push_back(c);
    }
    if (event.other_tests.empty()) continue;
    const plan::Expr predicate = plan::conjunction(event.other_tests);
    const plan::Columns& input = node.inputs[event.input].columns;
    plan::Columns columns = event.read_columns;
    std::vector<size_t> own_columns;
    for (size_t c = 0; c < input.size(); ++c) {
      if (!predicate.reads_any({input[c].id})) continue;
      columns.push_back(input[c]);
      own_columns.push_back(c);
    }
    other_tests_[equalities_.size() - 1].emplace(
        OtherTests{MatchReader(node, event.read_values, context.functions), std::move(own_columns),
                   Evaluator(predicate, columns, context.functions)});
  }
}

template <class Side>
std::optional<uint64_t> CandidateFinder::list_of(Slot key, size_t event, const Side& side) const {
  if (equalities_[event].empty()) return PartialMatches::kPlainList;
  constexpr uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  uint64_t hash = key;
  for (const size_t comparison : equalities_[event]) {
    const std::string_view value = side(comparison);
    if (value.empty()) return std::nullopt;
    hash = hash * kOddMultiplier + std::hash<std::string_view>()(value);
  }
  return std::max(hash, PartialMatches::kPlainList + 1);
}

std::optional<uint64_t> CandidateFinder::list_for(Slot match, size_t event) const {
  return list_of(state_[match].key, event,
                 [&](size_t comparison) { return earlier_side(match, event, comparison); });
}

const std::vector<Slot>& CandidateFinder::find(size_t event, const Incoming& incoming, bool or_blank) {
  found_.clear();
  const std::optional<uint64_t> list = list_of(incoming.key, event, [&](size_t comparison) {
    return incoming.tests.comparand(event, comparison, incoming.row);
  });
  if (!list) return found_;
  for (Slot match = state_.first_waiting(incoming.key, event, *list); match != kNoSlot;
       match = state_.next_waiting(match, event)) {
    if (state_[match].key == incoming.key && compares(match, event, incoming)) found_.push_back(match);
  }
  if (or_blank && compares(PartialMatches::kBlank, event, incoming)) found_.push_back(PartialMatches::kBlank);
  if (other_tests_[event] && !found_.empty()) apply_other_tests(*other_tests_[event], incoming);
  return found_;
}

void CandidateFinder::look_ahead(size_t input, const EventTests& tests, std::span<const Slot> keys,
                                 RowIndex first, RowIndex end) {
  if (!state_.outgrows_cache()) return;
  for (size_t event = 0; event < equalities_.size(); ++event) {
    if (equalities_[event].empty()) continue;
    const auto reads_input = [&](size_t comparison) {
      return pattern_.events[pattern_.events[event].comparisons[comparison].event].input == input;
    };
    if (std::ranges::all_of(equalities_[event], reads_input)) {
      for (RowIndex row = first; row < end; ++row) prefetch_own_list(event, tests, keys[row], row);
    }
    if (pattern_.events[event].input != input) continue;

    lists_ahead_.clear();
    for (RowIndex row = first; row < end; ++row) {
      if (!tests.passes(event, row)) continue;
      const auto side = [&](size_t comparison) { return tests.comparand(event, comparison, row); };
      if (const auto list = list_of(keys[row], event, side))
        state_.prefetch_list(event, lists_ahead_.emplace_back(*list));
    }
    found_.clear();
    for (const uint64_t list : lists_ahead_) found_.push_back(state_.first_waiting(kNoSlot, event, list));
    std::erase(found_, kNoSlot);
    state_.prefetch_matches(found_);
  }
}

// The list in which a match that takes the row would wait for the event.
void CandidateFinder::prefetch_own_list(size_t event, const EventTests& tests, Slot key, RowIndex row) const {
  const std::optional<uint64_t> list = list_of(key, event, [&](size_t comparison) {
    const size_t earlier = pattern_.events[event].comparisons[comparison].event;
    if (!tests.passes(earlier, row)) return std::string_view();
    return state_.events_for(earlier).comparand(tests.slot(row), layout_.place(event, comparison));
  });
  if (list) state_.prefetch_list(event, *list);
}

std::string_view CandidateFinder::earlier_side(Slot match, size_t event, size_t comparison) const {
  const plan::Pattern::Comparison& test = pattern_.events[event].comparisons[comparison];
  const PartialMatches::Taken& taken = state_.taken(match, test.event);
  if (taken.last == kNoSlot) return {};
  return state_.events_for(test.event)
      .comparand(test.of_first ? taken.first : taken.last, layout_.place(event, comparison));
}

bool CandidateFinder::compares(Slot match, size_t event, const Incoming& incoming) const {
  size_t c = 0;
  return std::ranges::all_of(pattern_.events[event].comparisons, [&](const plan::Pattern::Comparison& test) {
    const std::string_view own = incoming.tests.comparand(event, c, incoming.row);
    const std::string_view earlier = earlier_side(match, event, c++);
    if (own.empty() || earlier.empty()) return false;
    const int order = own.compare(earlier);
    return order < 0 ? test.if_less : order == 0 ? test.if_equal : test.if_greater;
  });
}

void CandidateFinder::apply_other_tests(OtherTests& tests, const Incoming& incoming) {
  RowErrors errors;
  const Batch pairs{
      .rows = side_by_side(
          tests.reader.read(state_, found_, errors),
          incoming.rows.pick_columns(tests.own_columns).gather(Selection(found_.size(), incoming.row)))};
  for (const RowError& failed : errors) found_[failed.row] = kNoSlot;
  std::vector<Slot> passed;
  for (const RowIndex pair : tests.predicate.select(pairs, errors)) {
    if (found_[pair] != kNoSlot) passed.push_back(found_[pair]);
  }
  found_ = std::move(passed);
  context_.report(std::move(errors), pairs);
}

}  // namespace weir
