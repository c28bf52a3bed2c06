#include "upgrade/plans/call_conversion.h"

#include <algorithm>

#include "executor/operators/aggregate.h"
#include "executor/state/counted_rows.h"
#include "executor/state/row_builder.h"
#include "planner/binder/binder.h"
#include "upgrade/plans/node_parts.h"

namespace weir::format1 {
namespace {

// More rows than a group can lose.
constexpr int64_t kManyRows = int64_t{1} << 32;

size_t first_result_of(const plan::Node& node) {
  return node.columns.size() - aggregate_of(node)->calls.size();
}

SavedForm saved_form_of(const plan::AggregateCall& call, const plan::Node& node) {
  const Retraction retraction = node.as<plan::Aggregate>()
                                    ? group_shape(*aggregate_of(node), node.input()).retraction
                                    : Retraction::None;
  Accumulators alone({locate_call(call, node.input().columns)}, retraction);
  const StateTables tables = alone.tables({});
  const auto own =
      std::ranges::find_if(tables, [](const StateTable& table) { return table.role != "halvings"; });
  return {own->schema, own->role != "totals"};
}

}  // namespace

CallConversion::CallConversion(const plan::Node& released, const plan::Node& current,
                               const ColumnOrigins& origins)
    : released_(released), current_(current), origins_(origins) {
  const auto old_results = std::span(origins.of(released)).subspan(first_result_of(released));
  size_t place = first_result_of(current);
  for (const plan::AggregateCall& call : aggregate_of(current)->calls) {
    Match& match = matches_.emplace_back(
        Match{.call = &call, .counts_passing_rows = current.columns[place].name == kPassingRows});
    const auto same = std::ranges::find(old_results, origins.of(current)[place++]);
    if (same != old_results.end()) match.released = same - old_results.begin();
  }
}

bool CallConversion::is_trivial() const {
  const std::vector<plan::AggregateCall>& old_calls = aggregate_of(released_)->calls;
  for (size_t c = 0; c < matches_.size(); ++c) {
    if (matches_[c].released != c || matches_[c].call->function != old_calls[c].function) return false;
  }
  return matches_.size() == old_calls.size();
}

bool CallConversion::is_complete() const {
  return std::ranges::all_of(matches_,
                             [](const Match& match) { return match.released || match.counts_passing_rows; });
}

bool CallConversion::can_retract_old_rows() const {
  return std::ranges::all_of(matches_, [&](const Match& match) {
    if (!match.released) return match.counts_passing_rows;
    const plan::AggregateCall& old_call = aggregate_of(released_)->calls[*match.released];
    const bool is_stamped = match.call->function->name == old_call.function->name + " in order";
    return (is_stamped || match.call->function == old_call.function) &&
           match.call->distinct == old_call.distinct && !needs_spellings(*match.call, current_);
  });
}

std::optional<size_t> CallConversion::count_of_all() const {
  const auto results = std::span(released_.columns).subspan(first_result_of(released_));
  const auto count = std::ranges::find(results, "count(*)", &plan::Column::name);
  if (count == results.end()) return std::nullopt;
  return count - results.begin();
}

std::vector<CallConversion::State> CallConversion::released_states(TableSet& from) const {
  std::vector<SavedForm> forms;
  size_t totals_left = 0;  // columns of "totals", from those of the call in hand on
  for (const plan::AggregateCall& call : aggregate_of(released_)->calls) {
    const SavedForm& form = forms.emplace_back(saved_form_of(call, released_));
    if (!form.is_list) totals_left += form.columns.size();
  }
  const size_t totals_width = totals_left;
  std::vector<State> states;
  for (const SavedForm& form : forms) {
    const size_t width = form.columns.size();
    const Rows rows =
        from.find(released_.id, form.is_list ? fmt::format("call {}", states.size()) : "totals")->rows();
    const size_t first = rows.columns.size() - (form.is_list ? width : totals_left);
    states.push_back({first_columns(rows, rows.columns.size() - (form.is_list ? width : totals_width)),
                      columns_of(rows, first, width)});
    if (!form.is_list) totals_left -= width;
  }
  return states;
}

// A call that keeps values saves its arguments, and then the number of rows that have them.
CallConversion::State CallConversion::converted(const Match& match, State state, size_t width) const {
  std::vector<ColumnPtr>& columns = state.values.columns;
  for (const plan::ColumnId arg : std::span(match.call->args).last(width - columns.size())) {
    const bool is_stamped = match.call->function->name.ends_with(" in order");
    const Value least = is_stamped ? origins_.express(origins_.of_input(current_, arg), {}).value().value
                                   : Value{TypeId::Bytea, std::string()};
    columns.insert(columns.end() - 1, share(Column::repeated(least, state.values.count)));
  }
  return state;
}

// Only a count(*) tells whether any row has passed. Otherwise each group has its result, as it would have
// had.
CallConversion::State CallConversion::passing_rows(const std::vector<State>& states) const {
  if (const std::optional<size_t> count = count_of_all(); count && !current_.properties.retracts)
    return states[*count];
  const std::vector<plan::AggregateCall>& calls = aggregate_of(released_)->calls;
  std::optional<Rows> every_group;
  std::vector<Rows> listed_groups;
  for (size_t c = 0; c < calls.size(); ++c) {
    if (!saved_form_of(calls[c], released_).is_list) every_group = states[c].groups;
    listed_groups.push_back(states[c].groups);
  }
  Rows groups = every_group ? std::move(*every_group) : concatenate(listed_groups);
  Rows counts{{share(Column::repeated(Value::bigint(kManyRows), groups.count))}, groups.count};
  return {std::move(groups), std::move(counts)};
}

void CallConversion::convert(TableSet& from, TableSet& to) const {
  const std::vector<State> states = released_states(from);
  std::optional<Rows> totals;
  for (size_t c = 0; c < matches_.size(); ++c) {
    const Match& match = matches_[c];
    const SavedForm form = saved_form_of(*match.call, current_);
    const State state = match.released ? converted(match, states[*match.released], form.columns.size())
                                       : passing_rows(states);
    if (match.call->distinct) {
      to.find(current_.id, fmt::format("distinct {}", c))->parts =
          from.find(released_.id, fmt::format("distinct {}", match.released.value()))->parts;
    }
    if (form.is_list) {
      to.find(current_.id, fmt::format("call {}", c))->parts = {side_by_side(state.groups, state.values)};
    } else {
      totals = side_by_side(totals.value_or(state.groups), state.values);
    }
  }
  if (totals) to.find(current_.id, "totals")->parts = {*totals};
}

void CallConversion::drop_groups_without_rows(TableSet& from, TableSet& to) const {
  const auto* window = current_.as<plan::ClosingWindow>();
  const std::optional<size_t> count = count_of_all();
  const auto is_unfiltered_count = [&](const Match& match) {
    return match.released == count && !match.call->filter;
  };
  if (!window || window->trigger.fires_again() || !count || !aggregate_of(released_)->calls[*count].filter ||
      std::ranges::none_of(matches_, is_unfiltered_count))
    return;

  const State counts = released_states(from)[*count];
  const size_t names = counts.groups.columns.size();
  Selection passed = row_range(0, counts.values.count);
  std::erase_if(passed, [&](RowIndex row) { return counts.values.columns[0]->values<int64_t>()[row] == 0; });
  KeyTable kept;
  kept.find_or_add(Keys(counts.groups.gather(passed), key_of_all(names, false)));
  for (SavedTable& table : to.tables) {
    const std::string& role = table.header.role;
    const bool is_by_group =
        role == "groups" || role == "totals" || role.starts_with("call ") || role.starts_with("distinct ");
    if (table.header.operator_id != current_.id || !is_by_group) continue;
    for (Rows& part : table.parts) {
      const std::vector<Slot> groups = kept.find(Keys(part, key_of_all(names, false)));
      Selection rows = row_range(0, part.count);
      std::erase_if(rows, [&](RowIndex row) { return groups[row] == kNoSlot; });
      part = part.gather(rows);
    }
  }
  if (SavedTable* next_closing = to.find(current_.id, "next closing"); next_closing && passed.empty())
    next_closing->parts.clear();
}

bool needs_spellings(const plan::AggregateCall& call, const plan::Node& node) {
  // Zero and minus zero are the only such numbers of floating point, and they add up alike.
  const plan::Columns& input = node.input().columns;
  return call.remembers_spelling &&
         std::ranges::any_of(plan::types_at(input, plan::indexes_of(input, call.args)),
                             [](Type type) { return type.layout() != Layout::Float; });
}

bool take_spellings_from_frames(const plan::Node& over, TableSet& tables) {
  const Rows frames = tables.find(over.id, "rows")->rows();
  size_t place = 0;
  bool is_certain = true;
  for_each_call(over, [&](const plan::AggregateCall& call) {
    const std::string role = fmt::format("distinct {}", place++);
    if (!needs_spellings(call, over)) return;
    SavedTable& table = *tables.find(over.id, role);
    Rows rows = table.rows();
    ColumnPtr& values = rows.columns[rows.columns.size() - 1 - call.args.size()];

    CountedRows spellings({values->type()}, true);
    CountedRows distinct({values->type()}, false);
    for (const ColumnPtr& column : frames.columns) {
      if (column->type() != values->type()) continue;
      spellings.find_or_add({{column}, frames.count});
      distinct.find_or_add({{column}, frames.count});
    }
    is_certain &= spellings.size() == distinct.size();
    const std::vector<Slot> slots = distinct.find_or_add({{values}, rows.count});
    values = distinct.store().read(slots).columns[0];
    table.parts = {rows};
  });
  return is_certain;
}

}  // namespace weir::format1
