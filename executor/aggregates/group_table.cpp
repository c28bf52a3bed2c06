#include "executor/aggregates/group_table.h"

namespace weir {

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

void GroupTable::save(ByteWriter& out) const {
  groups_.save(out);
  calls_.save(out);
}

void GroupTable::restore(ByteReader& in) {
  groups_.restore(in);
  calls_.restore(in);
}

}  // namespace weir
