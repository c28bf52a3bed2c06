#pragma once

#include "engine/queries/object.h"

namespace weir {

// One transaction's net changes to a table, and the table as that transaction sees it: the rows that are
// committed at the moment, less those that it has removed, and those that it has added.
class TableChanges final : public TakenKeys {
 public:
  explicit TableChanges(Object& table);
  // For a transaction in which the table has other columns, with which `committed` has its rows.
  TableChanges(InfoPtr info, const Channel& channel, TableRows& committed);

  Rows contents();
  Rows contents(const RowPicker& pick);
  Found find_by_key(const Rows& rows) const override;
  // Whether all these are there, as often as they are given.
  bool holds(const Rows& rows) const;
  Selection find_duplicates(const Rows& rows) const override;

  // The rows must be there.
  void remove(const Rows& rows);
  // Throws, and adds none, if a primary key is taken or given twice.
  void add(const Rows& rows);
  // Takes back the last `remove` and `add`, whatever others have committed since.
  void undo(const Rows& removed, const Rows& added);
  // As a change feed says, in order. With no edits each row is put, which with no primary key is to add it.
  void edit(const Rows& rows, std::span<const TableEdit> edits);

  // Throws 40001 if another transaction has removed or added rows in a way that conflicts.
  void check_for_conflicts();
  // Whether it has removed one of the first rows, or added the primary key of one of the second.
  bool overlaps(const std::optional<Rows>& removed, const std::optional<Rows>& added) const;
  // For when there is no conflict.
  bool leaves_no_row();
  const Rows& removed() { return removed_.all(); }
  size_t bytes() const { return removed_.bytes() + added_.bytes(); }
  const Rows& added() { return added_.all(); }

 private:
  void add_unchecked(const Rows& rows);
  // For each of the given whole rows, the slot of the committed row with its key, unless that is removed
  // here.
  std::vector<Slot> find_committed(const Rows& rows) const;

  InfoPtr info_;
  const Channel& channel_;
  std::optional<StepNumber> checked_steps_;  // no commit up to this one conflicts
  TableRows& committed_;
  TableRows removed_;
  TableRows added_;
};

SqlError conflict_in(const ObjectInfo& table);

}  // namespace weir
