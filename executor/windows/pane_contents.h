#pragma once

#include <memory>
#include <span>

#include "executor/aggregates/accumulators.h"
#include "executor/state/row_store.h"
#include "executor/windows/assigner.h"

namespace weir {

// What the panes hold, and what they emit when they fire. A pane is one group of one window.
class PaneContents : public Synopsis {
 public:
  // The round's rows, and which of them each of its adds takes. Panes are below `pane_end`.
  virtual void start_round(const Rows& rows, std::span<const RowIndex> added, size_t pane_end) = 0;
  // The adds from `first` on go to these panes.
  virtual void add(std::span<const Slot> panes, size_t first) = 0;
  virtual void fire(Slot pane, const WindowBounds& bounds, StepIndex step) = 0;
  virtual void withdraw(Slot pane, StepIndex step) = 0;
  // Both have been withdrawn. Only rows can be merged.
  virtual void merge(Slot pane, Slot into) = 0;
  // The slot is not used again in this round.
  virtual void drop(Slot pane) = 0;

  // Null if they hold rows.
  virtual Accumulators* accumulators() { return nullptr; }

  // The rows of `changes`. `keys` holds each pane's window and then its keys.
  virtual Rows finish_round(const RowStore& keys, Changes& changes, RowErrors& errors) = 0;
};

// Each takes a ClosingWindow node: with an aggregate, and without.
std::unique_ptr<PaneContents> make_aggregated_panes(const plan::Node& node);
std::unique_ptr<PaneContents> make_row_panes(const plan::Node& node);

// The window's own three columns.
Rows rows_of(std::span<const WindowBounds> bounds, Type time);

}  // namespace weir
