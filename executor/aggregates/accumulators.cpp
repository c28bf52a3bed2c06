#include "executor/aggregates/accumulators.h"

#include <algorithm>
#include <utility>

namespace weir {

Accumulators::Accumulators(std::vector<Call> calls, bool retracts) {
  for (const Call& call : calls) {
    calls_.push_back({call, call.function->make_accumulator(retracts),
                      call.distinct ? std::make_unique<SeenValues>() : nullptr});
  }
}

void Accumulators::grow(size_t groups) {
  for (const CallState& state : calls_) {
    state.accumulator->grow(groups);
    if (state.seen) state.seen->first_of_group.resize(groups, kNoSlot);
  }
}

Rows Accumulators::fold(const Rows& rows, const Folding& folding, RowErrors& errors) {
  Rows result{.count = folding.readings};
  for (const auto& [call, accumulator, seen] : calls_) {
    std::vector<int8_t> weights(folding.weights.begin(), folding.weights.end());
    if (call.filter) {
      const int8_t* passes = rows.columns[*call.filter]->values<int8_t>();
      std::transform(weights.begin(), weights.end(), passes, weights.begin(), std::multiplies<int8_t>());
    }
    if (seen) seen->keep_first_and_last(rows.pick_columns(call.args), folding.groups, weights);

    std::vector<const Column*> args;
    for (const size_t arg : call.args) args.push_back(rows.columns[arg].get());
    Column values(call.result, result.count);
    accumulator->fold(
        {args, folding.groups, weights, folding.read_before, folding.read_after, values, errors});
    result.columns.push_back(share(std::move(values)));
  }
  return result;
}

// A value counts when it first comes to a group, and stops counting when its last copy leaves.
void Accumulators::SeenValues::keep_first_and_last(Rows args, std::span<const GroupId> groups,
                                                   std::span<int8_t> weights) {
  Column group_column(TypeId::BigInt, groups.size());
  std::ranges::copy(groups, group_column.values<int64_t>());
  args.columns.push_back(share(std::move(group_column)));
  const std::vector<Slot> slots = keys.find_or_add(Keys(args, key_of_all(args.columns.size(), false)));
  entries.resize(keys.slot_end());
  for (size_t row = 0; row < slots.size(); ++row) {
    Entry& entry = entries[slots[row]];
    Slot& first = first_of_group[groups[row]];
    const bool was_there = entry.count > 0;
    entry.count += weights[row];
    if (was_there == (entry.count > 0)) {
      weights[row] = 0;
    } else if (was_there) {
      (entry.previous == kNoSlot ? first : entries[entry.previous].next) = entry.next;
      if (entry.next != kNoSlot) entries[entry.next].previous = entry.previous;
    } else {
      entry.previous = kNoSlot;
      entry.next = std::exchange(first, slots[row]);
      if (entry.next != kNoSlot) entries[entry.next].previous = first;
    }
  }
  for (const Slot slot : slots) {
    if (entries[slot].count == 0) keys.erase(slot);
  }
}

void Accumulators::SeenValues::clear(GroupId group) {
  for (Slot slot = std::exchange(first_of_group[group], kNoSlot); slot != kNoSlot;
       slot = entries[slot].next) {
    entries[slot].count = 0;
    keys.erase(slot);
  }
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
  for (const CallState& state : calls_) {
    state.accumulator->clear(groups);
    if (!state.seen) continue;
    for (const GroupId group : groups) state.seen->clear(group);
  }
}

size_t Accumulators::bytes() const {
  size_t total = 0;
  for (const auto& [call, accumulator, seen] : calls_) {
    total += accumulator->bytes();
    if (seen) total += seen->keys.bytes() + bytes_of(seen->entries) + bytes_of(seen->first_of_group);
  }
  return total;
}

void Accumulators::save(ByteWriter& out) const {
  for (const auto& [call, accumulator, seen] : calls_) {
    accumulator->save(out);
    if (!seen) continue;
    seen->keys.save(out);
    out.put_vector(seen->entries);
    out.put_vector(seen->first_of_group);
  }
}

void Accumulators::restore(ByteReader& in) {
  for (const auto& [call, accumulator, seen] : calls_) {
    accumulator->restore(in);
    if (!seen) continue;
    seen->keys.restore(in);
    seen->entries = in.get_vector<SeenValues::Entry>();
    seen->first_of_group = in.get_vector<Slot>();
  }
}

}  // namespace weir
