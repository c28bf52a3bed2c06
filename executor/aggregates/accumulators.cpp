#include "executor/aggregates/accumulators.h"

#include <algorithm>
#include <map>
#include <utility>

#include "common/encoding/bytes.h"
#include "executor/aggregates/sketch_accumulator.h"
#include "executor/sketches/sketch.h"

namespace weir {
namespace {

void merge_state(Accumulator& accumulator, size_t columns, std::string_view state, GroupId group) {
  for (ByteReader in(state); !in.at_end();) {
    const Rows saved = in.get_rows();
    in.require(saved.columns.size() == columns);
    accumulator.restore(std::vector(saved.count, group), saved);
  }
}

void fold_states(Accumulator& accumulator, const std::vector<Type>& arg_types, const Fold& fold) {
  const size_t columns = accumulator.saved_form(arg_types).columns.size();
  const auto read_into = [&](GroupId group, RowIndex row) {
    if (row == kNoRow) return;
    Column value(fold.result.type(), 1);
    RowErrors errors;
    accumulator.read({&group, 1}, value, errors);
    fold.result.set(row, value.get(0));
    for (RowError& failed : errors) fold.errors.push_back({row, std::move(failed.error)});
  };
  for (size_t row = 0; row < fold.groups.size(); ++row) {
    read_into(fold.groups[row], fold.read_before[row]);
    if (fold.weights[row] > 0)
      merge_state(accumulator, columns, fold.args[0]->values<Text>()[row].view(), fold.groups[row]);
    read_into(fold.groups[row], fold.read_after[row]);
  }
}

}  // namespace

Accumulators::Accumulators(std::vector<Call> calls, Retraction retraction) {
  std::map<std::vector<size_t>, std::vector<size_t>> distinct_calls;  // by their arguments
  for (const Call& call : calls) {
    if (call.distinct) distinct_calls[call.args].push_back(calls_.size());
    // A distinct value comes with its first row and leaves with its last, so values leave in no order.
    const bool loses_order = call.distinct && retraction == Retraction::OldestFirst;
    const Retraction own = loses_order ? Retraction::Any : retraction;
    calls_.push_back(
        {call, call.sketch ? make_sketch_accumulator(call, own) : call.function->make_accumulator(own)});
  }
  const auto remembers_spelling = [&](size_t call) { return calls[call].remembers_spelling; };
  for (const auto& [args, sharers] : distinct_calls)
    distinct_.push_back(
        std::make_unique<DistinctValues>(args, sharers, std::ranges::any_of(sharers, remembers_spelling)));
}

void Accumulators::grow(size_t groups) {
  if (groups <= groups_) return;
  groups_ = groups;
  for (const CallState& state : calls_) state.accumulator->grow(groups);
  for (const auto& values : distinct_) values->grow(groups);
}

Rows Accumulators::fold(const Rows& rows, const Folding& folding, RowErrors& errors) {
  std::vector<std::vector<int8_t>> weights;
  std::vector<Rows> arguments;
  for (const auto& [call, accumulator] : calls_) {
    arguments.push_back(rows.pick_columns(call.args));
    std::vector<int8_t>& own = weights.emplace_back(folding.weights.begin(), folding.weights.end());
    if (!call.filter) continue;
    const int8_t* passes = rows.columns[*call.filter]->values<int8_t>();
    std::transform(own.begin(), own.end(), passes, own.begin(), std::multiplies<int8_t>());
  }
  for (const auto& values : distinct_) values->keep_first_and_last(rows, folding.groups, weights, arguments);

  Rows result{.count = folding.readings};
  for (size_t i = 0; i < calls_.size(); ++i) {
    const auto& [call, accumulator] = calls_[i];
    std::vector<const Column*> args;
    for (const ColumnPtr& arg : arguments[i].columns) args.push_back(arg.get());
    Column values(call.result, result.count);
    const Fold fold{args,   folding.groups, weights[i], folding.read_before, folding.read_after,
                    values, errors};
    call.merges_states ? fold_states(*accumulator, call.arg_types, fold) : accumulator->fold(fold);
    result.columns.push_back(share(std::move(values)));
  }
  return result;
}

Rows Accumulators::read(std::span<const GroupId> groups, RowErrors& errors) {
  Rows result{.count = groups.size()};
  for (const CallState& state : calls_) {
    Column values(state.call.result, groups.size());
    state.accumulator->read(groups, values, errors);
    result.columns.push_back(share(std::move(values)));
  }
  return result;
}

void Accumulators::clear(std::span<const GroupId> groups) {
  for (const CallState& state : calls_) state.accumulator->clear(groups);
  for (const auto& values : distinct_) values->clear(groups);
}

bool Accumulators::gives_text() const {
  return std::ranges::any_of(
      calls_, [](const CallState& state) { return state.call.result.layout() == Layout::Text; });
}

bool Accumulators::can_merge() const {
  return distinct_.empty() &&
         std::ranges::all_of(calls_, [](const CallState& state) { return state.accumulator->can_merge(); });
}

void Accumulators::merge(std::span<const GroupId> from, std::span<const GroupId> into) {
  for (const CallState& state : calls_) state.accumulator->merge(from, into);
}

Rows Accumulators::save_groups(std::span<const GroupId> groups) const {
  Rows result{.count = groups.size()};
  for (const CallState& state : calls_) {
    Column saved(TypeId::Bytea, groups.size());
    ByteWriter bytes;
    GroupRows out(state.accumulator->saved_form(state.call.arg_types).columns,
                  [&](std::span<const GroupId> /*groups*/, const Rows& rows) { bytes.put_rows(rows); });
    for (size_t row = 0; row < groups.size(); ++row) {
      state.accumulator->save(groups[row], state.call.arg_types.size(), out);
      out.flush();
      saved.values<Text>()[row] = saved.copy_text(std::exchange(bytes, {}).bytes());
    }
    result.columns.push_back(share(std::move(saved)));
  }
  return result;
}

bool Accumulators::has_sketches() const {
  return std::ranges::any_of(calls_, [](const CallState& state) { return state.call.sketch != nullptr; });
}

void Accumulators::shrink_to(int halvings) {
  halvings_ = halvings;
  for (const CallState& state : calls_) state.accumulator->shrink_to(halvings);
}

size_t Accumulators::bytes() const {
  size_t total = 0;
  for (const CallState& state : calls_) total += state.accumulator->bytes();
  for (const auto& values : distinct_) total += values->bytes();
  return total;
}

StateTables Accumulators::tables(const GroupKeys& keys) {
  GroupKeys growing = keys;
  growing.find_or_add = [this, find_or_add = keys.find_or_add](const Rows& rows) {
    std::vector<GroupId> groups = find_or_add(rows);
    grow(size_t{std::ranges::max(groups)} + 1);
    return groups;
  };
  StateTables tables;
  if (has_sketches()) tables.push_back(halvings_table(halvings_, [this](int saved) { shrink_to(saved); }));
  std::vector<const CallState*> totals;
  for (const CallState& state : calls_) {
    if (state.accumulator->saved_form(state.call.arg_types).is_list) {
      tables.push_back(table_of(fmt::format("call {}", &state - calls_.data()), growing, {&state}));
    } else {
      totals.push_back(&state);
    }
  }
  if (!totals.empty()) tables.push_back(table_of("totals", growing, totals));
  for (const auto& values : distinct_) {
    for (const size_t call : values->calls())
      tables.push_back(values->table(call, growing, calls_[call].call.arg_types));
  }
  return tables;
}

StateTable Accumulators::table_of(std::string role, const GroupKeys& keys,
                                  const std::vector<const CallState*>& calls) {
  std::vector<Type> columns;
  std::vector<size_t> starts = {0};  // of each call's columns, and the end of the last
  for (const CallState* state : calls) {
    std::ranges::copy(state->accumulator->saved_form(state->call.arg_types).columns,
                      std::back_inserter(columns));
    starts.push_back(columns.size());
  }
  const auto save = [this, calls](GroupId group, GroupRows& out) {
    // An owner may list a group that has had no row yet.
    grow(size_t{group} + 1);
    for (const CallState* state : calls) state->accumulator->save(group, state->call.arg_types.size(), out);
  };
  const auto restore = [calls, starts](std::span<const GroupId> groups, const Rows& rows) {
    for (size_t i = 0; i < calls.size(); ++i)
      calls[i]->accumulator->restore(groups, columns_of(rows, starts[i], starts[i + 1] - starts[i]));
  };
  return table_by_group(std::move(role), keys, columns, save, restore);
}

StateTable halvings_table(const int& halvings, std::function<void(int)> shrink_to) {
  return {.role = "halvings",
          .schema = {TypeId::BigInt},
          .save = [&halvings](const StateTable::Write& write) { write(row_of_integers({halvings})); },
          .restore =
              [shrink_to = std::move(shrink_to)](const Rows& part) {
                const int64_t saved = RowReader(part, 0).next();
                require_sound(saved >= 0 && saved <= kMostHalvings);
                shrink_to(static_cast<int>(saved));
              }};
}

}  // namespace weir
