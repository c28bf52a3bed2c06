#include "executor/aggregates/group_rows.h"

namespace weir {

StateTable table_by_group(std::string role, const GroupKeys& keys, const std::vector<Type>& columns,
                          std::function<void(GroupId, GroupRows&)> save, GroupRows::Drain restore) {
  StateTable table{std::move(role), keys.types, keys.key};
  table.schema.insert(table.schema.end(), columns.begin(), columns.end());
  table.save = [list = keys.list, columns, save = std::move(save)](const StateTable::Write& write) {
    const GroupKeys::Listing listing = list();
    GroupRows out(columns, [&](std::span<const GroupId> groups, const Rows& rows) {
      write(side_by_side(listing.keys_of(groups), rows));
    });
    for (const GroupId group : listing.groups) {
      save(group, out);
      out.assign_to(group);
    }
    out.flush();
  };
  table.restore = [find_or_add = keys.find_or_add, width = keys.types.size(),
                   restore = std::move(restore)](const Rows& part) {
    restore(find_or_add(first_columns(part, width)), columns_from(part, width));
  };
  return table;
}

}  // namespace weir
