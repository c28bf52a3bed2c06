#pragma once

#include <span>
#include <vector>

#include "common/columns/batch.h"
#include "executor/aggregates/accumulators.h"
#include "executor/state/counted_rows.h"

namespace weir {

// Slots differ after a restore, so whatever is emitted for all groups at once goes by their keys.
std::vector<Slot> slots_in_key_order(const CountedRows& groups);
// Names groups whose numbers are the slots of their keys. `key` is as in StateTable.
GroupKeys keys_of_slots(CountedRows& groups, std::vector<size_t> key);

// The groups of a GROUP BY: for each its key, its number of rows, and the state of every aggregate call.
class GroupTable final : public Synopsis {
 public:
  struct Shape {
    std::vector<size_t> keys;
    std::vector<Type> key_types;
    std::vector<Accumulators::Call> calls;
    Retraction retraction = Retraction::None;
  };

  // When to read a group while folding, as in Fold; `groups` has the group of each row so read.
  struct Readings {
    std::span<const RowIndex> before;
    std::span<const RowIndex> after;
    std::span<const GroupId> groups;
  };

  explicit GroupTable(const Shape& shape);

  // The group of each row. A new one is empty.
  std::vector<GroupId> find_or_add(const Rows& rows);
  // Rows of the result are the keys and then the calls' values.
  Rows fold(const Batch& batch, std::span<const GroupId> groups, const Readings& readings, RowErrors& errors);
  Rows read(std::span<const GroupId> groups, RowErrors& errors);
  // Frees those of the groups that have no rows.
  void free_empty(std::span<const GroupId> groups);

  bool has_sketches() const { return calls_.has_sketches(); }
  bool is_shrunk_to(int halvings) const { return calls_.is_shrunk_to(halvings); }
  void shrink_to(int halvings) { calls_.shrink_to(halvings); }

  // The owner keeps the count up to date, since it decides the readings by it.
  int64_t& row_count(GroupId group) { return groups_.count(group); }
  size_t slot_end() const { return groups_.slot_end(); }
  std::vector<GroupId> in_key_order() const { return slots_in_key_order(groups_); }

  size_t bytes() const override { return groups_.bytes() + calls_.bytes(); }
  // "groups", with each group's keys and number of rows; and the tables of Accumulators.
  StateTables tables();

 private:
  std::vector<size_t> keys_;
  CountedRows groups_;
  Accumulators calls_;
};

}  // namespace weir
