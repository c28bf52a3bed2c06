#pragma once

#include <memory>
#include <vector>

#include "executor/state/counted_rows.h"
#include "executor/windows/pane_contents.h"

namespace weir {

// The groups of every window, and which of them have rows that no firing has shown.
class Panes final : public Synopsis {
 public:
  explicit Panes(const plan::Node& node);

  // Carries out a round's script, whose windows are below `window_end`. Returns the rows of `changes`.
  Rows run(const WindowScript& script, const Rows& rows, size_t window_end, Changes& changes,
           RowErrors& errors);
  Accumulators* accumulators() const { return contents_->accumulators(); }

  size_t bytes() const override;
  void save(ByteWriter& out) const override;
  void restore(ByteReader& in) override;

 private:
  // Panes linked through one of their fields, oldest first.
  struct List {
    Slot first = kNoSlot;
    Slot last = kNoSlot;
  };

  struct Pane {
    Slot next = kNoSlot;
    Slot next_changed = kNoSlot;
    int64_t new_rows : 61 = 0;  // counted only for EVERY n ROWS
    uint64_t is_changed : 1 = 0;
    uint64_t is_listed : 1 = 0;
    uint64_t is_listed_as_changed : 1 = 0;
  };

  struct Window {
    WindowBounds bounds;
    List panes;
    List changed;
  };

  std::vector<Slot> find_panes(const WindowScript& script, const Rows& rows);
  std::vector<Slot> look_up(const Rows& keys, std::span<const RowIndex> rows, std::span<const Slot> windows);
  void apply(const WindowScript::Event& event);
  void add(const WindowScript& script, std::span<const Slot> panes, size_t first);
  void count_row(Slot window, Slot pane, StepIndex step);
  void mark_changed(Slot window, Slot pane);
  void fire(Slot window, StepIndex step);
  WindowBounds firing_of(Slot window);
  void append(List& list, Slot pane, Slot Pane::* link);

  plan::Trigger trigger_;
  std::vector<size_t> key_columns_;
  CountedRows keys_;  // each pane's window, and then its keys
  std::vector<Pane> panes_;
  std::vector<Window> windows_;
  std::vector<Slot> changed_windows_;  // only if they all fire at times
  int64_t firings_ = 0;
  std::unique_ptr<PaneContents> contents_;
  std::vector<Slot> dropped_;
};

}  // namespace weir
