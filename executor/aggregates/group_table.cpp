#include "executor/aggregates/group_table.h"

#include <algorithm>

namespace weir {

GroupTable::GroupTable(Shape shape) : shape_(std::move(shape)), groups_(shape_.key_types, false) {
  for (const Call& call : shape_.calls) {
    calls_.push_back({call.function->make_accumulator(shape_.retracts),
                      call.distinct ? std::make_unique<SeenValues>() : nullptr});
  }
}

std::vector<GroupId> GroupTable::find_or_add(const Rows& rows) {
  std::vector<GroupId> groups = groups_.find_or_add(rows.pick_columns(shape_.keys));
  for (const CallState& call : calls_) call.accumulator->grow(groups_.slot_end());
  return groups;
}

Rows GroupTable::fold(const Batch& batch, std::span<const GroupId> groups, const Readings& readings,
                      RowErrors& errors) {
  Rows result = groups_.store().read(readings.groups);
  const std::vector<int8_t> diffs = batch.diffs ? *batch.diffs : std::vector<int8_t>(batch.size(), 1);
  for (size_t c = 0; c < calls_.size(); ++c) {
    const Call& call = shape_.calls[c];
    std::vector<int8_t> weights = diffs;
    if (call.filter) {
      const int8_t* passes = batch.rows.columns[*call.filter]->values<int8_t>();
      std::transform(weights.begin(), weights.end(), passes, weights.begin(), std::multiplies<int8_t>());
    }
    if (call.distinct)
      keep_first_and_last(*calls_[c].seen, batch.rows.pick_columns(call.args), groups, weights);

    std::vector<const Column*> args;
    for (const size_t arg : call.args) args.push_back(batch.rows.columns[arg].get());
    Column values(call.result, result.count);
    calls_[c].accumulator->fold({args, groups, weights, readings.before, readings.after, values, errors});
    result.columns.push_back(share(std::move(values)));
  }
  return result;
}

// A value counts when it first comes to a group, and stops counting when its last copy leaves.
void GroupTable::keep_first_and_last(SeenValues& seen, Rows args, std::span<const GroupId> groups,
                                     std::span<int8_t> weights) {
  Column group_column(TypeId::BigInt, groups.size());
  std::ranges::copy(groups, group_column.values<int64_t>());
  args.columns.push_back(share(std::move(group_column)));
  const std::vector<Slot> slots = seen.keys.find_or_add(Keys(args, key_of_all(args.columns.size(), false)));
  seen.counts.resize(seen.keys.slot_end());
  for (size_t row = 0; row < slots.size(); ++row) {
    int64_t& count = seen.counts[slots[row]];
    const bool was_there = count > 0;
    count += weights[row];
    if (was_there == (count > 0)) weights[row] = 0;
  }
  for (const Slot slot : slots) {
    if (seen.counts[slot] == 0) seen.keys.erase(slot);
  }
}

Rows GroupTable::read(std::span<const GroupId> groups, RowErrors& errors) {
  Rows result = groups_.store().read(groups);
  for (size_t c = 0; c < calls_.size(); ++c) {
    Column values(shape_.calls[c].result, groups.size());
    calls_[c].accumulator->read(groups, values, errors);
    result.columns.push_back(share(std::move(values)));
  }
  return result;
}

void GroupTable::free_empty(std::span<const GroupId> groups) {
  std::vector<GroupId> freed;
  for (const GroupId group : groups) {
    if (groups_.count(group) != 0 || !groups_.holds(group)) continue;
    groups_.erase(group);
    freed.push_back(group);
  }
  for (const CallState& call : calls_) call.accumulator->clear(freed);
}

size_t GroupTable::bytes() const {
  size_t total = groups_.bytes();
  for (const CallState& call : calls_) {
    total +=
        call.accumulator->bytes() + (call.seen ? call.seen->keys.bytes() + bytes_of(call.seen->counts) : 0);
  }
  return total;
}

void GroupTable::save(ByteWriter& out) const {
  groups_.save(out);
  for (const CallState& call : calls_) {
    call.accumulator->save(out);
    if (!call.seen) continue;
    call.seen->keys.save(out);
    out.put_vector(call.seen->counts);
  }
}

void GroupTable::restore(ByteReader& in) {
  groups_.restore(in);
  for (const CallState& call : calls_) {
    call.accumulator->restore(in);
    if (!call.seen) continue;
    call.seen->keys.restore(in);
    call.seen->counts = in.get_vector<int64_t>();
  }
}

}  // namespace weir
