#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "executor/state/row_builder.h"
#include "executor/state/state_table.h"

// How the state of numbered groups becomes tables, in which a group is known by the values of its keys.
namespace weir {

using GroupId = uint32_t;

// The columns that name a group, as its owner has them. They come first in each table.
struct GroupKeys {
  // Holds until the groups change.
  struct Listing {
    std::vector<GroupId> groups;
    std::function<Rows(std::span<const GroupId>)> keys_of;
  };

  std::vector<Type> types;
  std::vector<size_t> key;  // as in StateTable
  std::function<Listing()> list;
  std::function<std::vector<GroupId>(const Rows& keys)> find_or_add;
};

// Builds rows that each belong to a group, and hands them on in parts of a bounded size.
class GroupRows : public RowBuilder {
 public:
  using Drain = std::function<void(std::span<const GroupId> groups, const Rows& rows)>;

  GroupRows(std::vector<Type> types, Drain drain) : RowBuilder(std::move(types)), drain_(std::move(drain)) {}

  // Gives the group the rows that have been added since the last call.
  void assign_to(GroupId group) {
    groups_.resize(size(), group);
    if (is_full()) flush();
  }
  void flush() {
    if (size() > 0) drain_(groups_, take());
    groups_.clear();
  }

 private:
  Drain drain_;
  std::vector<GroupId> groups_;
};

// A table of the groups' keys and then `columns`. `save` adds any number of rows for one group, and `restore`
// gets rows without their keys.
StateTable table_by_group(std::string role, const GroupKeys& keys, const std::vector<Type>& columns,
                          std::function<void(GroupId, GroupRows&)> save, GroupRows::Drain restore);

}  // namespace weir
