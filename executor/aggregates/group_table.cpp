#include "executor/aggregates/group_table.h"

namespace weir {

std::vector<Slot> slots_in_key_order(const CountedRows& groups) {
  const std::vector<Slot> slots = groups.slots();
  Selection order = row_range(0, slots.size());
  sort_by_key(order, Keys(groups.store().read(slots), key_of_all(groups.store().column_count(), false)));
  for (RowIndex& place : order) place = slots[place];
  return order;
}

GroupKeys keys_of_slots(CountedRows& groups, std::vector<size_t> key) {
  const auto keys_of = [&groups](std::span<const GroupId> slots) { return groups.store().read(slots); };
  return {groups.store().types(), std::move(key),
          [&groups, keys_of] { return GroupKeys::Listing{groups.slots(), keys_of}; },
          [&groups](const Rows& keys) { return groups.find_or_add(keys); }};
}

GroupTable::GroupTable(const Shape& shape)
    : keys_(shape.keys), groups_(shape.key_types, false), calls_(shape.calls, shape.retraction) {}

std::vector<GroupId> GroupTable::find_or_add(const Rows& rows) {
  std::vector<GroupId> groups = groups_.find_or_add(rows.pick_columns(keys_));
  calls_.grow(groups_.slot_end());
  return groups;
}

Rows GroupTable::fold(const Batch& batch, std::span<const GroupId> groups, const Readings& readings,
                      RowErrors& errors) {
  const std::vector<int8_t> diffs = batch.diffs ? *batch.diffs : std::vector<int8_t>(batch.size(), 1);
  return side_by_side(
      groups_.store().read(readings.groups),
      calls_.fold(batch.rows, {groups, diffs, readings.before, readings.after, readings.groups.size()},
                  errors));
}

Rows GroupTable::read(std::span<const GroupId> groups, RowErrors& errors) {
  return side_by_side(groups_.store().read(groups), calls_.read(groups, errors));
}

void GroupTable::free_empty(std::span<const GroupId> groups) {
  std::vector<GroupId> freed;
  for (const GroupId group : groups) {
    if (groups_.count(group) != 0 || !groups_.holds(group)) continue;
    groups_.erase(group);
    freed.push_back(group);
  }
  calls_.clear(freed);
}

StateTables GroupTable::tables() {
  StateTables tables = calls_.tables(keys_of_slots(groups_, first_places(keys_.size())));
  tables.insert(tables.begin(), groups_.table("groups"))->finish = [this] {
    calls_.grow(groups_.slot_end());
  };
  return tables;
}

}  // namespace weir
