#include "engine/queries/backfill.h"

#include <algorithm>
#include <utility>

namespace weir {

Backfill::Backfill(std::vector<Snapshot> snapshots, bool ends_input) : ends_input_(ends_input) {
  for (Snapshot& snapshot : snapshots) cursors_.push_back({std::move(snapshot)});
}

std::optional<InputRound> Backfill::next() {
  if (has_started_ && std::ranges::any_of(cursors_, &Cursor::must_wait)) return std::nullopt;
  InputRound round{.inputs = std::vector<std::optional<Batch>>(cursors_.size())};
  const bool was_exhausted = std::ranges::all_of(cursors_, &Cursor::is_exhausted);
  round.is_last = ends_input_ && was_exhausted;
  if (!std::exchange(has_started_, true)) {
    for (size_t i = 0; i < cursors_.size(); ++i) {
      if (auto contents = std::exchange(cursors_[i].snapshot.contents, {}))
        round.inputs[i] = Batch{.rows = std::move(*contents)};
    }
  } else {
    // Every input is known up to the end of the batch that ends first.
    std::optional<Arrival> known;
    for (Cursor& cursor : cursors_) {
      if (!cursor.fill()) continue;
      const Arrival last = cursor.batch->timeline->back().cause;
      known = std::min(known.value_or(last), last);
    }
    for (size_t i = 0; i < cursors_.size(); ++i) {
      Cursor& cursor = cursors_[i];
      if (cursor.batch && (*cursor.batch->timeline)[cursor.next_step].cause <= known)
        round.inputs[i] = cursor.take_through(*known);
    }
  }
  is_done_ = ends_input_ ? round.is_last : std::ranges::all_of(cursors_, &Cursor::is_exhausted);
  return round;
}

bool Backfill::Cursor::fill() {
  if (!batch && snapshot.history) {
    batch = snapshot.history->next();
    if (!batch || batch->timeline->back().kind == StepKind::End) snapshot.history.reset();
  }
  if (!batch && !snapshot.tail.empty()) {
    batch = std::move(snapshot.tail.front());
    snapshot.tail.pop_front();
  }
  return batch.has_value();
}

Batch Backfill::Cursor::take_through(Arrival cause) {
  const Timeline& steps = *batch->timeline;
  const auto end =
      static_cast<StepIndex>(std::ranges::upper_bound(steps, cause, {}, &Step::cause) - steps.begin());
  Batch taken = batch->slice_steps(next_step, end);
  next_step = end == steps.size() ? 0 : end;
  if (next_step == 0) batch.reset();
  return taken;
}

}  // namespace weir
