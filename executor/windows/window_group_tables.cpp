// How WindowGroups is saved and restored.

#include <algorithm>

#include "executor/windows/window_groups.h"

namespace weir {
namespace {

std::vector<Type> window_group_columns() {
  return {TypeId::BigInt, TypeId::BigInt, TypeId::BigInt, TypeId::Boolean, TypeId::BigInt};
}

}  // namespace

StateTables WindowGroups::tables(const WindowAssigner& assigner) {
  const GroupKeys keys = group_keys(assigner);
  const auto places = std::make_shared<Places>();
  StateTable table = table_by_group(
      "groups", keys, window_group_columns(), nullptr,
      [this, places](std::span<const Slot> groups, const Rows& saved) { restore(groups, saved, *places); });
  table.save = [this, keys](const StateTable::Write& write) { save(keys.list(), write); };
  table.finish = [this, places, &assigner] { link_restored(*places, assigner); };
  StateTables tables = {firings_.table("firings"), std::move(table)};
  std::ranges::move(contents_->tables(keys), std::back_inserter(tables));
  return tables;
}

GroupKeys WindowGroups::group_keys(const WindowAssigner& assigner) {
  GroupKeys keys{assigner.name_types()};
  const size_t name_width = keys.types.size();
  keys.types.insert(keys.types.end(), keys_.store().types().begin() + 1, keys_.store().types().end());
  // Time windows have no partitions, and are spread over lanes by the keys of their groups.
  keys.key = first_places(name_width - 1);
  for (size_t k = 0; name_width == 1 && k < key_columns_.size(); ++k) keys.key.push_back(1 + k);

  const auto keys_of = [this, &assigner](std::span<const Slot> groups) {
    return side_by_side(assigner.names_of(windows_of(groups)), columns_from(keys_.store().read(groups), 1));
  };
  keys.list = [this, keys_of] { return GroupKeys::Listing{keys_.slots(), keys_of}; };
  keys.find_or_add = [this, &assigner, name_width](const Rows& names) {
    return look_up(columns_from(names, name_width), row_range(0, names.count), assigner.find(names));
  };
  return keys;
}

std::vector<Slot> WindowGroups::windows_of(std::span<const Slot> groups) const {
  const Rows column = keys_.store().read(groups, first_places(1));
  const std::span windows(column.columns[0]->values<int64_t>(), groups.size());
  return {windows.begin(), windows.end()};
}

void WindowGroups::save(const GroupKeys::Listing& listing, const StateTable::Write& write) const {
  const auto unless_none = [](RowIndex place) {
    return place == kNoRow ? std::nullopt : std::optional(place);
  };
  GroupRows out(window_group_columns(), [&](std::span<const Slot> groups, const Rows& rows) {
    write(side_by_side(listing.keys_of(groups), rows));
  });
  Selection changed_places(groups_.size(), kNoRow);
  RowIndex changed = 0;
  RowIndex place = 0;
  for (const Window& window : windows_) {
    for (Slot group = window.changed.first; group != kNoSlot; group = groups_[group].next_changed)
      changed_places[group] = changed++;
    for (Slot group = window.groups.first; group != kNoSlot; group = groups_[group].next) {
      out.add(place++, unless_none(changed_places[group]), unless_none(window.changed_place),
              groups_[group].is_changed != 0, int64_t{groups_[group].new_rows});
      out.assign_to(group);
    }
  }
  out.flush();
}

void WindowGroups::restore(std::span<const Slot> groups, const Rows& saved, Places& places) {
  const std::vector<Slot> windows = windows_of(groups);
  places.window_of_group.resize(groups_.size());
  for (size_t row = 0; row < groups.size(); ++row) {
    RowReader in(saved, row);
    Group& group = groups_[groups[row]];
    places.window_of_group[groups[row]] = windows[row];
    const int64_t place = in.next();
    if (!group.is_listed) places.groups.emplace_back(place, groups[row]);
    group.is_listed = 1;
    if (const auto changed = in.next_unless_null(); changed && !group.is_listed_as_changed) {
      places.changed_groups.emplace_back(*changed, groups[row]);
      group.is_listed_as_changed = 1;
    }
    if (const auto changed = in.next_unless_null())
      places.changed_windows.emplace_back(*changed, windows[row]);
    if (in.next<bool>()) group.is_changed = 1;
    group.new_rows += in.next();
  }
}

void WindowGroups::link_restored(Places& places, const WindowAssigner& assigner) {
  windows_.resize(assigner.slot_end());
  for (Slot window = 0; window < windows_.size(); ++window)
    windows_[window].bounds = assigner.bounds_of(window);
  for (auto* list : {&places.groups, &places.changed_groups, &places.changed_windows})
    std::ranges::sort(*list);
  for (const auto& [place, group] : places.groups)
    append(windows_[places.window_of_group[group]].groups, group, &Group::next);
  for (const auto& [place, group] : places.changed_groups)
    append(windows_[places.window_of_group[group]].changed, group, &Group::next_changed);
  for (const auto& [place, window] : places.changed_windows) {
    if (windows_[window].changed_place != kNoRow) continue;
    windows_[window].changed_place = changed_windows_.size();
    changed_windows_.push_back(window);
  }
  require_sound(places.groups.size() == keys_.size());
  places = {};
}

}  // namespace weir
