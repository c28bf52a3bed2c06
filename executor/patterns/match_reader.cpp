#include "executor/patterns/match_reader.h"

#include <algorithm>

#include "executor/expressions/function_library.h"

namespace weir {

using Pick = plan::Pattern::Value::Pick;

MatchReader::MatchReader(const plan::Node& node, const std::vector<plan::Pattern::Value>& values,
                         FunctionContext& functions) {
  sources_.reserve(values.size());
  for (const plan::Pattern::Value& value : values) {
    const plan::Columns stored = kept_columns(node, node.as<plan::Pattern>()->events[value.event].input);
    Source& source = sources_.emplace_back(Source{value});
    if (value.pick != Pick::Aggregate) {
      source.column = {plan::index_of(stored, value.args[0].id)};
      continue;
    }
    source.call = call_of(*value.function, value.args.empty() ? Type() : value.args[0].type, value.settings);
    source.call.distinct = value.distinct;
    for (plan::Expr arg : value.args) {
      // FILTER guards the argument.
      if (value.filter)
        arg = plan::Expr::make(plan::ExprKind::Case, arg.type,
                               {*value.filter, arg, plan::Expr::constant(Value::null(arg.type))});
      source.call.args.push_back(source.args.size());
      source.args.emplace_back(arg, stored, functions);
    }
    if (!value.filter) continue;
    source.call.filter = source.args.size();
    source.args.emplace_back(*value.filter, stored, functions);
  }
}

Rows MatchReader::read(const PartialMatches& state, std::span<const Slot> matches, RowErrors& errors) {
  Rows rows{.count = matches.size()};
  for (Source& source : sources_)
    rows.columns.push_back(source.value.pick == Pick::Aggregate ? aggregate(source, state, matches, errors)
                                                                : pick(source, state, matches));
  return rows;
}

ColumnPtr MatchReader::pick(const Source& source, const PartialMatches& state,
                            std::span<const Slot> matches) {
  const plan::Pattern::Value& value = source.value;
  std::vector<Slot> picked;
  std::vector<Slot> history;
  picked.reserve(matches.size());
  for (const Slot match : matches) {
    const PartialMatches::Taken& taken = state.taken(match, value.event);
    if (value.n >= taken.count) {
      picked.push_back(kNoSlot);
    } else if (value.n == 0) {
      picked.push_back(value.pick == Pick::FromFirst ? taken.first : taken.last);
    } else {
      history.clear();
      state.list_history(match, value.event,
                         value.pick == Pick::FromFirst ? taken.count - value.n : value.n + 1, history);
      picked.push_back(history.back());
    }
  }
  return state.events_for(value.event).read(picked, source.column).columns[0];
}

ColumnPtr MatchReader::aggregate(Source& source, const PartialMatches& state, std::span<const Slot> matches,
                                 RowErrors& errors) {
  const size_t event = source.value.event;
  if (source.value.counts_events()) {
    Column counts(TypeId::BigInt, matches.size());
    std::ranges::transform(matches, counts.values<int64_t>(),
                           [&](Slot match) { return state.taken(match, event).count; });
    return share(std::move(counts));
  }
  std::vector<Slot> slots;
  std::vector<GroupId> groups;
  for (GroupId group = 0; group < matches.size(); ++group) {
    state.list_history(matches[group], event, SIZE_MAX, slots);
    std::reverse(slots.begin() + std::ssize(groups), slots.end());
    groups.resize(slots.size(), group);
  }
  const Batch events{.rows = state.events_for(event).read(slots)};
  const size_t known_errors = errors.size();
  Rows args{.count = slots.size()};
  for (Evaluator& arg : source.args) args.columns.push_back(arg.evaluate(events, errors));
  std::vector<int8_t> weights(slots.size(), 1);
  for (RowError& failed : std::span(errors).subspan(known_errors)) {
    weights[failed.row] = 0;
    failed.row = groups[failed.row];
  }

  Accumulators accumulators({source.call}, Retraction::None);
  accumulators.grow(matches.size());
  const Selection never(slots.size(), kNoRow);
  accumulators.fold(args, {groups, weights, never, never}, errors);
  return accumulators.read(row_range(0, matches.size()), errors).columns[0];
}

}  // namespace weir
