#pragma once

#include <memory>
#include <span>

#include "executor/aggregates/accumulators.h"
#include "executor/state/row_store.h"
#include "executor/windows/assigner.h"

namespace weir {

// What the groups of closing windows hold, and what they emit when they fire. A group is the rows of one
// window that agree in their keys.
class GroupContents : public Synopsis {
 public:
  // Takes the round's rows, and which of them each of its adds takes. Groups are below `group_end`.
  virtual void start_round(const Rows& rows, std::span<const RowIndex> added, size_t group_end) = 0;
  // The adds from `first` on go to these groups.
  virtual void add(std::span<const Slot> groups, size_t first) = 0;
  virtual void fire(Slot group, const WindowBounds& bounds, StepIndex step) = 0;
  virtual void withdraw(Slot group, StepIndex step) = 0;
  // Moves a group's rows to another. Both have been withdrawn, and neither is aggregated.
  virtual void merge(Slot group, Slot into) = 0;
  // Frees a group, whose slot is not used again in this round.
  virtual void drop(Slot group) = 0;

  // Null if the groups hold rows.
  virtual Accumulators* accumulators() { return nullptr; }

  // The rows of `changes`. `keys` holds each group's window and then its keys.
  virtual Rows finish_round(const RowStore& keys, Changes& changes, RowErrors& errors) = 0;

  // `keys` names the groups.
  virtual StateTables tables(const GroupKeys& keys) = 0;
};

// The first takes a ClosingWindow node with an aggregate, and the second one without.
std::unique_ptr<GroupContents> make_aggregated_groups(const plan::Node& node);
std::unique_ptr<GroupContents> make_buffered_groups(const plan::Node& node);

// The three columns of a window's own: its id, its start and its end.
Rows rows_of(std::span<const WindowBounds> bounds, Type time);

}  // namespace weir
