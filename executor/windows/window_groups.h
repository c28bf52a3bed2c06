#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "executor/state/counted_rows.h"
#include "executor/windows/group_contents.h"

namespace weir {

// The groups of every window, and which of them have rows that no firing has shown.
class WindowGroups final : public Synopsis {
 public:
  explicit WindowGroups(const plan::Node& node);

  // Carries out a round's script, whose windows are below `window_end`. Returns the rows of `changes`.
  Rows run(const WindowScript& script, const Rows& rows, size_t window_end, Changes& changes,
           RowErrors& errors);
  Accumulators* accumulators() const { return contents_->accumulators(); }

  size_t bytes() const override;
  // "firings": how many have been numbered. The other tables name a group by its window's name and its keys.
  // "groups" then has these columns, of which the places only say in what order groups fire:
  // - the group's place among those of its window;
  // - its place among those that have changed, and its window's among the windows that have, or NULL;
  // - whether it has rows that no firing has shown, and how many if it fires by their number.
  StateTables tables(const WindowAssigner& assigner);

 private:
  // Groups linked through one of their fields, oldest first.
  struct List {
    Slot first = kNoSlot;
    Slot last = kNoSlot;
  };

  struct Group {
    Slot next = kNoSlot;
    Slot next_changed = kNoSlot;
    int64_t new_rows : 61 = 0;  // counted only for EVERY n ROWS
    uint64_t is_changed : 1 = 0;
    uint64_t is_listed : 1 = 0;
    uint64_t is_listed_as_changed : 1 = 0;
  };

  struct Window {
    WindowBounds bounds;
    List groups;
    List changed;
    RowIndex changed_place = kNoRow;  // in `changed_windows_`
  };

  // The order of the lists, as saved places give it. Each entry is a place and a slot.
  struct Places {
    std::vector<std::pair<int64_t, Slot>> groups;
    std::vector<std::pair<int64_t, Slot>> changed_groups;
    std::vector<std::pair<int64_t, Slot>> changed_windows;
    std::vector<Slot> window_of_group;
  };

  GroupKeys group_keys(const WindowAssigner& assigner);
  std::vector<Slot> windows_of(std::span<const Slot> groups) const;
  void save(const GroupKeys::Listing& listing, const StateTable::Write& write) const;
  void restore(std::span<const Slot> groups, const Rows& saved, Places& places);
  void link_restored(Places& places, const WindowAssigner& assigner);

  std::vector<Slot> find_groups(const WindowScript& script, const Rows& rows);
  std::vector<Slot> look_up(const Rows& keys, std::span<const RowIndex> rows, std::span<const Slot> windows);
  void apply(const WindowScript::Event& event);
  void add(const WindowScript& script, std::span<const Slot> groups, size_t first);
  void count_row(Slot window, Slot group, StepIndex step);
  void mark_changed(Slot window, Slot group);
  void fire(Slot window, StepIndex step);
  WindowBounds firing_of(Slot window);
  void append(List& list, Slot group, Slot Group::* link);

  plan::Trigger trigger_;
  std::vector<size_t> key_columns_;
  CountedRows keys_;  // each group's window, and then its keys
  std::vector<Group> groups_;
  std::vector<Window> windows_;
  std::vector<Slot> changed_windows_;  // only for EVERY d; one that has since been dropped stays listed
  ValueSynopsis<int64_t> firings_{0};
  std::unique_ptr<GroupContents> contents_;
  std::vector<Slot> dropped_;
};

}  // namespace weir
