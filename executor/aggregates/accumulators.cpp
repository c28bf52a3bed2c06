#include "executor/aggregates/accumulators.h"

#include <algorithm>
#include <map>
#include <utility>

#include "executor/aggregates/sketch_accumulator.h"

namespace weir {
namespace {

void fold_states(Accumulator& accumulator, const Fold& fold) {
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
    if (fold.weights[row] > 0) {
      ByteReader saved(fold.args[0]->values<Text>()[row].view());
      accumulator.merge_saved(saved, fold.groups[row]);
    }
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
    call.merges_states ? fold_states(*accumulator, fold) : accumulator->fold(fold);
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
    for (size_t row = 0; row < groups.size(); ++row) {
      ByteWriter out;
      state.accumulator->save_group(groups[row], out);
      saved.values<Text>()[row] = saved.copy_text(out.bytes());
    }
    result.columns.push_back(share(std::move(saved)));
  }
  return result;
}

bool Accumulators::has_sketches() const {
  return std::ranges::any_of(calls_, [](const CallState& state) { return state.call.sketch != nullptr; });
}

bool Accumulators::is_shrunk_to(int halvings) const {
  return std::ranges::all_of(
      calls_, [&](const CallState& state) { return state.accumulator->is_shrunk_to(halvings); });
}

void Accumulators::shrink_to(int halvings) {
  for (const CallState& state : calls_) state.accumulator->shrink_to(halvings);
}

size_t Accumulators::bytes() const {
  size_t total = 0;
  for (const CallState& state : calls_) total += state.accumulator->bytes();
  for (const auto& values : distinct_) total += values->bytes();
  return total;
}

void Accumulators::save(ByteWriter& out) const {
  for (const CallState& state : calls_) state.accumulator->save(out);
  for (const auto& values : distinct_) values->save(out);
}

void Accumulators::restore(ByteReader& in) {
  for (const CallState& state : calls_) state.accumulator->restore(in);
  for (const auto& values : distinct_) values->restore(in);
}

}  // namespace weir
