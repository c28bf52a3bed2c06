#include "executor/windows/window_groups.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

using Event = WindowScript::Event;
using Mode = plan::Trigger::Mode;

struct Span {
  RowIndex first = 0;
  RowIndex end = 0;
};

std::vector<size_t> key_columns_of(const plan::Node& node) {
  const plan::ClosingWindow& window = *node.as<plan::ClosingWindow>();
  if (window.aggregate) return plan::indexes_of(node.input().columns, window.aggregate->keys);
  // A session or a count window is of one partition anyway.
  if (window.kind != plan::ClosingWindow::Kind::Time) return {};
  return plan::indexes_of(node.input().columns, window.partition);
}

std::vector<Type> after_window(std::vector<Type> types) {
  types.insert(types.begin(), TypeId::BigInt);
  return types;
}

}  // namespace

Rows rows_of(std::span<const WindowBounds> bounds, Type time) {
  Rows rows{.count = bounds.size()};
  for (int64_t WindowBounds::* field : {&WindowBounds::id, &WindowBounds::start, &WindowBounds::end}) {
    Column column(rows.columns.empty() ? TypeId::BigInt : time, bounds.size());
    std::ranges::transform(bounds, column.values<int64_t>(), field);
    rows.columns.push_back(share(std::move(column)));
  }
  return rows;
}

WindowGroups::WindowGroups(const plan::Node& node)
    : trigger_(node.as<plan::ClosingWindow>()->trigger),
      key_columns_(key_columns_of(node)),
      keys_(after_window(plan::types_at(node.input().columns, key_columns_)), false),
      contents_(node.as<plan::ClosingWindow>()->aggregate ? make_aggregated_groups(node)
                                                          : make_buffered_groups(node)) {}

Rows WindowGroups::run(const WindowScript& script, const Rows& rows, size_t window_end, Changes& changes,
                       RowErrors& errors) {
  const std::vector<Slot> groups = find_groups(script, rows);
  windows_.resize(window_end);
  contents_->start_round(rows, script.rows, groups_.size());
  size_t next = 0;
  const auto add_until = [&](size_t end) {
    if (!trigger_.every_rows) {
      add(script, std::span(groups).subspan(next, end - next), next);
      next = end;
    }
    for (; next < end; ++next) {
      add(script, std::span(groups).subspan(next, 1), next);
      count_row(script.windows[next], groups[next], script.steps[next]);
    }
  };
  for (const Event& event : script.events) {
    add_until(event.adds_before);
    apply(event);
  }
  add_until(groups.size());

  Rows result = contents_->finish_round(keys_.store(), changes, errors);
  for (const Slot group : dropped_) groups_[group] = {};
  keys_.erase(dropped_);
  dropped_.clear();
  return result;
}

std::vector<Slot> WindowGroups::find_groups(const WindowScript& script, const Rows& rows) {
  const Rows keys = rows.pick_columns(key_columns_);
  const size_t adds = script.rows.size();
  if (adds < 2 * rows.count) return look_up(keys, script.rows, script.windows);

  // Where windows overlap, a row mostly has the same ones as the last row with its key, and so the same
  // groups.
  const std::vector<Slot> key_of_row = KeyTable().find_or_add(Keys(rows, key_of(key_columns_)));
  std::vector<Span> last_adds(rows.count);  // by key
  Selection new_rows;
  std::vector<Slot> new_windows;
  std::vector<Slot> groups(adds);  // at first, places in those two
  for (RowIndex first = 0, end = 0; first < adds; first = end) {
    const RowIndex row = script.rows[first];
    while (end < adds && script.rows[end] == row) ++end;
    const Span last = row == kNoRow ? Span() : std::exchange(last_adds[key_of_row[row]], {first, end});
    for (RowIndex add = first, earlier = last.first; add < end; ++add, ++earlier) {
      if (earlier < last.end && script.windows[earlier] == script.windows[add]) {
        groups[add] = groups[earlier];
        continue;
      }
      groups[add] = new_rows.size();
      new_rows.push_back(row);
      new_windows.push_back(script.windows[add]);
    }
  }
  const std::vector<Slot> found = look_up(keys, new_rows, new_windows);
  for (Slot& group : groups) group = found[group];
  return groups;
}

std::vector<Slot> WindowGroups::look_up(const Rows& keys, std::span<const RowIndex> rows,
                                        std::span<const Slot> windows) {
  Column column(TypeId::BigInt, windows.size());
  std::ranges::copy(windows, column.values<int64_t>());
  std::vector<Slot> groups =
      keys_.find_or_add(side_by_side({{share(std::move(column))}, windows.size()}, keys.gather(rows)));
  groups_.resize(keys_.slot_end());
  return groups;
}

void WindowGroups::apply(const Event& event) {
  if (event.kind == Event::Kind::FireAll) {
    for (RowIndex place = 0; place < changed_windows_.size(); ++place) {
      const Slot window = changed_windows_[place];
      if (windows_[window].changed_place != place) continue;
      windows_[window].changed_place = kNoRow;
      fire(window, event.step);
    }
    changed_windows_.clear();
    return;
  }
  Window& window = windows_[event.window];
  const auto for_each_group = [&](const auto& act) {
    for (Slot group = window.groups.first; group != kNoSlot; group = groups_[group].next) act(group);
  };
  switch (event.kind) {
    case Event::Kind::Bound:
      // A result that stands must not keep the bounds that its session has outgrown.
      if (std::exchange(window.bounds, event.bounds) != event.bounds && trigger_.mode == Mode::Retracting)
        for_each_group([&](Slot group) { mark_changed(event.window, group); });
      break;
    case Event::Kind::Fire: fire(event.window, event.step); break;
    case Event::Kind::Withdraw:
      for_each_group([&](Slot group) { contents_->withdraw(group, event.step); });
      break;
    case Event::Kind::Merge: contents_->merge(window.groups.first, windows_[event.other].groups.first); break;
    case Event::Kind::Drop:
      for_each_group([&](Slot group) { contents_->drop(dropped_.emplace_back(group)); });
      window = {};
      break;
    case Event::Kind::FireAll: break;
  }
}

// The script's adds from `first` on go to these groups.
void WindowGroups::add(const WindowScript& script, std::span<const Slot> groups, size_t first) {
  contents_->add(groups, first);
  for (size_t i = 0; i < groups.size(); ++i) {
    Group& state = groups_[groups[i]];
    if (state.is_changed) continue;
    const Slot window = script.windows[first + i];
    if (!state.is_listed) append(windows_[window].groups, groups[i], &Group::next);
    state.is_listed = 1;
    mark_changed(window, groups[i]);
  }
}

void WindowGroups::count_row(Slot window, Slot group, StepIndex step) {
  Group& state = groups_[group];
  if (++state.new_rows < *trigger_.every_rows) return;
  contents_->fire(group, firing_of(window), step);
  state.new_rows = 0;
  state.is_changed = 0;
}

void WindowGroups::mark_changed(Slot window, Slot group) {
  Group& state = groups_[group];
  state.is_changed = 1;
  if (state.is_listed_as_changed) return;
  state.is_listed_as_changed = 1;
  if (trigger_.every_ticks && windows_[window].changed_place == kNoRow) {
    windows_[window].changed_place = changed_windows_.size();
    changed_windows_.push_back(window);
  }
  append(windows_[window].changed, group, &Group::next_changed);
}

void WindowGroups::fire(Slot window, StepIndex step) {
  const WindowBounds bounds = firing_of(window);
  for (Slot group = std::exchange(windows_[window].changed, {}).first; group != kNoSlot;) {
    Group& state = groups_[group];
    if (state.is_changed) contents_->fire(group, bounds, step);
    group = state.next_changed;
    state = {.next = state.next, .is_listed = 1};
  }
}

// To the operators above, each firing that takes nothing back is a window of its own.
WindowBounds WindowGroups::firing_of(Slot window) {
  WindowBounds bounds = windows_[window].bounds;
  if (trigger_.fires_again() && trigger_.mode != Mode::Retracting) bounds.id = ++firings_.value;
  return bounds;
}

void WindowGroups::append(List& list, Slot group, Slot Group::* link) {
  (list.first == kNoSlot ? list.first : groups_[list.last].*link) = group;
  list.last = group;
}

size_t WindowGroups::bytes() const {
  return keys_.bytes() + bytes_of(groups_) + bytes_of(windows_) + bytes_of(changed_windows_) +
         contents_->bytes();
}

}  // namespace weir
