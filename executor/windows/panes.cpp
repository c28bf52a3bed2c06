#include "executor/windows/panes.h"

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

std::vector<size_t> pane_keys(const plan::Node& node) {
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

Panes::Panes(const plan::Node& node)
    : trigger_(node.as<plan::ClosingWindow>()->trigger),
      key_columns_(pane_keys(node)),
      keys_(after_window(plan::types_at(node.input().columns, key_columns_)), false),
      contents_(node.as<plan::ClosingWindow>()->aggregate ? make_aggregated_panes(node)
                                                          : make_row_panes(node)) {}

Rows Panes::run(const WindowScript& script, const Rows& rows, size_t window_end, Changes& changes,
                RowErrors& errors) {
  const std::vector<Slot> panes = find_panes(script, rows);
  windows_.resize(window_end);
  contents_->start_round(rows, script.rows, panes_.size());
  size_t next = 0;
  const auto add_until = [&](size_t end) {
    if (!trigger_.every_rows) {
      add(script, std::span(panes).subspan(next, end - next), next);
      next = end;
    }
    for (; next < end; ++next) {
      add(script, std::span(panes).subspan(next, 1), next);
      count_row(script.windows[next], panes[next], script.steps[next]);
    }
  };
  for (const Event& event : script.events) {
    add_until(event.adds_before);
    apply(event);
  }
  add_until(panes.size());

  Rows result = contents_->finish_round(keys_.store(), changes, errors);
  for (const Slot pane : dropped_) panes_[pane] = {};
  keys_.erase(dropped_);
  dropped_.clear();
  return result;
}

std::vector<Slot> Panes::find_panes(const WindowScript& script, const Rows& rows) {
  const Rows keys = rows.pick_columns(key_columns_);
  const size_t adds = script.rows.size();
  if (adds < 2 * rows.count) return look_up(keys, script.rows, script.windows);

  // Where windows overlap, a row mostly has the same ones as the last row with its key, and so the same
  // panes.
  const std::vector<Slot> key_of_row = KeyTable().find_or_add(Keys(rows, key_of(key_columns_)));
  std::vector<Span> last_adds(rows.count);  // by key
  Selection new_rows;
  std::vector<Slot> new_windows;
  std::vector<Slot> panes(adds);  // at first, places in those two
  for (RowIndex first = 0, end = 0; first < adds; first = end) {
    const RowIndex row = script.rows[first];
    while (end < adds && script.rows[end] == row) ++end;
    const Span last = row == kNoRow ? Span() : std::exchange(last_adds[key_of_row[row]], {first, end});
    for (RowIndex add = first, earlier = last.first; add < end; ++add, ++earlier) {
      if (earlier < last.end && script.windows[earlier] == script.windows[add]) {
        panes[add] = panes[earlier];
        continue;
      }
      panes[add] = new_rows.size();
      new_rows.push_back(row);
      new_windows.push_back(script.windows[add]);
    }
  }
  const std::vector<Slot> found = look_up(keys, new_rows, new_windows);
  for (Slot& pane : panes) pane = found[pane];
  return panes;
}

std::vector<Slot> Panes::look_up(const Rows& keys, std::span<const RowIndex> rows,
                                 std::span<const Slot> windows) {
  Column column(TypeId::BigInt, windows.size());
  std::ranges::copy(windows, column.values<int64_t>());
  std::vector<Slot> panes =
      keys_.find_or_add(side_by_side({{share(std::move(column))}, windows.size()}, keys.gather(rows)));
  panes_.resize(keys_.slot_end());
  return panes;
}

void Panes::apply(const Event& event) {
  if (event.kind == Event::Kind::FireAll) {
    for (const Slot window : std::exchange(changed_windows_, {})) fire(window, event.step);
    return;
  }
  Window& window = windows_[event.window];
  const auto for_each_pane = [&](const auto& act) {
    for (Slot pane = window.panes.first; pane != kNoSlot; pane = panes_[pane].next) act(pane);
  };
  switch (event.kind) {
    case Event::Kind::Bound:
      // A result that stands must not keep the bounds that its session has outgrown.
      if (std::exchange(window.bounds, event.bounds) != event.bounds && trigger_.mode == Mode::Retracting)
        for_each_pane([&](Slot pane) { mark_changed(event.window, pane); });
      break;
    case Event::Kind::Fire: fire(event.window, event.step); break;
    case Event::Kind::Withdraw:
      for_each_pane([&](Slot pane) { contents_->withdraw(pane, event.step); });
      break;
    case Event::Kind::Merge: contents_->merge(window.panes.first, windows_[event.other].panes.first); break;
    case Event::Kind::Drop:
      for_each_pane([&](Slot pane) { contents_->drop(dropped_.emplace_back(pane)); });
      window = {};
      break;
    case Event::Kind::FireAll: break;
  }
}

// The script's adds from `first` on go to these panes.
void Panes::add(const WindowScript& script, std::span<const Slot> panes, size_t first) {
  contents_->add(panes, first);
  for (size_t i = 0; i < panes.size(); ++i) {
    Pane& state = panes_[panes[i]];
    if (state.is_changed) continue;
    const Slot window = script.windows[first + i];
    if (!state.is_listed) append(windows_[window].panes, panes[i], &Pane::next);
    state.is_listed = 1;
    mark_changed(window, panes[i]);
  }
}

void Panes::count_row(Slot window, Slot pane, StepIndex step) {
  Pane& state = panes_[pane];
  if (++state.new_rows < *trigger_.every_rows) return;
  contents_->fire(pane, firing_of(window), step);
  state.new_rows = 0;
  state.is_changed = 0;
}

void Panes::mark_changed(Slot window, Slot pane) {
  Pane& state = panes_[pane];
  state.is_changed = 1;
  if (state.is_listed_as_changed) return;
  state.is_listed_as_changed = 1;
  if (trigger_.every_ticks && windows_[window].changed.first == kNoSlot) changed_windows_.push_back(window);
  append(windows_[window].changed, pane, &Pane::next_changed);
}

void Panes::fire(Slot window, StepIndex step) {
  const WindowBounds bounds = firing_of(window);
  for (Slot pane = std::exchange(windows_[window].changed, {}).first; pane != kNoSlot;) {
    Pane& state = panes_[pane];
    if (state.is_changed) contents_->fire(pane, bounds, step);
    pane = state.next_changed;
    state = {.next = state.next, .is_listed = 1};
  }
}

// To the operators above, each firing that takes nothing back is a window of its own.
WindowBounds Panes::firing_of(Slot window) {
  WindowBounds bounds = windows_[window].bounds;
  if (trigger_.fires_again() && trigger_.mode != Mode::Retracting) bounds.id = ++firings_;
  return bounds;
}

void Panes::append(List& list, Slot pane, Slot Pane::* link) {
  (list.first == kNoSlot ? list.first : panes_[list.last].*link) = pane;
  list.last = pane;
}

size_t Panes::bytes() const {
  return keys_.bytes() + bytes_of(panes_) + bytes_of(windows_) + bytes_of(changed_windows_) +
         contents_->bytes();
}

void Panes::save(ByteWriter& out) const {
  keys_.save(out);
  out.put_vector(panes_);
  out.put_vector(windows_);
  out.put_vector(changed_windows_);
  out.put(firings_);
  contents_->save(out);
}

void Panes::restore(ByteReader& in) {
  keys_.restore(in);
  panes_ = in.get_vector<Pane>();
  windows_ = in.get_vector<Window>();
  changed_windows_ = in.get_vector<Slot>();
  firings_ = in.get<int64_t>();
  contents_->restore(in);
}

}  // namespace weir
