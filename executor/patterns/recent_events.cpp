#include "executor/patterns/recent_events.h"

#include <bit>
#include <utility>

#include "executor/state/row_builder.h"

namespace weir {

RecentEvents::RecentEvents(std::vector<Type> types, size_t steps, std::optional<int64_t> within)
    : types_(std::move(types)), depth_(steps - 1), within_(within), state_(std::make_unique<State>(types_)) {}

size_t RecentEvents::kept_for(Slot key) const { return std::bit_width(state_->filled[key]); }

void RecentEvents::drop_events(Slot key) {
  for (size_t back = 0; back < kept_for(key); ++back) state_->events.clear(key * depth_ + back);
  state_->filled[key] = 0;
}

Neighbours RecentEvents::link(const Rows& rows, const Keys& keys, std::vector<Time> times) {
  State& state = *state_;
  const std::vector<Slot> slots = state.keys.find_or_add(keys);
  state.filled.resize(state.keys.slot_end());
  state.times.resize(state.keys.slot_end() * depth_);
  state.latest.resize(state.keys.slot_end(), kNoRow);

  Neighbours all{rows, std::vector<RowIndex>(rows.count), std::move(times),
                 std::vector<uint64_t>(rows.count)};
  std::vector<Slot> kept;
  for (RowIndex row = 0; row < rows.count; ++row) {
    const Slot key = slots[row];
    if (state.latest[key] == kNoRow) {
      round_keys_.push_back(key);
      for (size_t back = kept_for(key); back-- > 0;) {
        kept.push_back(key * depth_ + back);
        all.previous.push_back(std::exchange(state.latest[key], all.times.size()));
        all.times.push_back(state.times[kept.back()]);
        all.filled.push_back(back == 0 ? state.filled[key] : 0);
      }
    }
    all.previous[row] = std::exchange(state.latest[key], row);
  }
  if (!kept.empty()) all.rows = concatenate(std::vector{rows, state.events.read(kept)});
  return all;
}

void RecentEvents::keep(const Neighbours& neighbours, Time watermark) {
  State& state = *state_;
  std::vector<Slot> slots;
  Selection rows;
  for (const Slot key : std::exchange(round_keys_, {})) {
    drop_events(key);
    RowIndex row = std::exchange(state.latest[key], kNoRow);
    state.filled[key] = neighbours.filled[row] & ((uint64_t{1} << depth_) - 1);
    if (state.filled[key] == 0) {
      state.expiries.cancel(key);
      state.keys.erase(key);
    } else if (within_) {
      state.expiries.schedule(key, saturating_add(neighbours.times[row], *within_));
    }
    for (size_t back = 0; back < kept_for(key); ++back, row = neighbours.previous[row]) {
      slots.push_back(key * depth_ + back);
      rows.push_back(row);
      state.times[slots.back()] = neighbours.times[row];
    }
  }
  state.events.put(slots, neighbours.rows, rows);

  while (state.expiries.next_due() < watermark) {
    const Slot key = state.expiries.next();
    state.expiries.cancel(key);
    drop_events(key);
    state.keys.erase(key);
  }
  constexpr size_t kFewKeys = 64;
  if (state.keys.size() == 0 && state.keys.slot_end() > kFewKeys) state_ = std::make_unique<State>(types_);
}

size_t RecentEvents::bytes() const {
  const State& state = *state_;
  return state.keys.bytes() + state.expiries.bytes() + bytes_of(state.filled) + state.events.bytes() +
         bytes_of(state.times) + bytes_of(state.latest);
}

StateTable RecentEvents::table(const KeyLayout& key) {
  StateTable table{"events", followed_by(types_, {TypeId::BigInt, TypeId::BigInt, TypeId::Boolean})};
  for (const KeyColumn& column : key) table.key.push_back(column.index);
  table.save = [this](const StateTable::Write& write) { save(write); };
  table.restore = [this, key](const Rows& part) { restore(part, key); };
  return table;
}

void RecentEvents::save(const StateTable::Write& write) const {
  const State& state = *state_;
  const auto back = [&](Slot event) { return event % depth_; };
  const auto time = [&](Slot event) { return state.times[event]; };
  const auto starts_match = [&](Slot event) {
    return (state.filled[event / depth_] >> back(event) & 1) != 0;
  };
  in_parts(state.events.filled_slots(), [&](std::span<const Slot> part) {
    write(followed_by(state.events.read(part), {column_of_each(part, back), column_of_each(part, time),
                                                column_of_each(part, starts_match)}));
  });
}

void RecentEvents::restore(const Rows& part, const KeyLayout& key) {
  State& state = *state_;
  const std::vector<Slot> keys = state.keys.find_or_add(Keys(part, key));
  state.filled.resize(state.keys.slot_end());
  state.times.resize(state.keys.slot_end() * depth_);
  std::vector<Slot> events;
  for (size_t row = 0; row < part.count; ++row) {
    RowReader in(part, row, types_.size());
    const auto back = in.next<size_t>();
    require_sound(back < depth_);
    const Time time = state.times[events.emplace_back(keys[row] * depth_ + back)] = in.next();
    if (in.next<bool>()) state.filled[keys[row]] |= uint64_t{1} << back;
    if (back == 0 && within_) state.expiries.schedule(keys[row], saturating_add(time, *within_));
  }
  state.events.put(events, part, row_range(0, part.count));
}

}  // namespace weir
