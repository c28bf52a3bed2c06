#include "executor/patterns/recent_events.h"

#include <bit>
#include <utility>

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

void RecentEvents::save(ByteWriter& out) const {
  state_->keys.save(out);
  state_->expiries.save(out);
  out.put_vector(state_->filled);
  state_->events.save(out);
  out.put_vector(state_->times);
}

void RecentEvents::restore(ByteReader& in) {
  state_->keys.restore(in);
  state_->expiries.restore(in);
  state_->filled = in.get_vector<uint64_t>();
  state_->events.restore(in);
  state_->times = in.get_vector<Time>();
}

}  // namespace weir
