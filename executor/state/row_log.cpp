#include "executor/state/row_log.h"

#include <algorithm>

namespace weir {

void RowLog::append(const Rows& rows) {
  if (rows.count == 0) return;
  const RowChunks::Place place = chunks_.add(rows);
  if (place.row == 0) runs_.push_back() = {end_, end_, place.chunk};
  end_ += rows.count;
  WEIR_ASSERT(size() < kNoSlot);
  runs_[runs_.size() - 1].end = end_;
  while ((first_ / kRowsPerMark + marks_.size()) * kRowsPerMark < end_)
    marks_.push_back() = dropped_runs_ + runs_.size() - 1;
}

void RowLog::drop_oldest(size_t count) {
  advance_first(count);
  // A few rows must not keep a whole batch alive.
  constexpr size_t kSlack = 4;
  if (runs_.empty() || first_ - runs_.front().first <= kSlack * size() + kRowsPerMark) return;
  const Rows left = read(row_range(0, size()));
  advance_first(size());
  append(left);
}

void RowLog::advance_first(size_t count) {
  const uint64_t until = first_ + count;
  for (uint64_t mark = first_ / kRowsPerMark; mark < until / kRowsPerMark; ++mark) marks_.pop_front();
  while (first_ < until) {
    const Run run = runs_.front();
    const uint64_t end = std::min(run.end, until);
    chunks_.erase(run.chunk, end - first_);
    first_ = end;
    if (end < run.end) break;
    runs_.pop_front();
    ++dropped_runs_;
  }
}

std::vector<RowChunks::Place> RowLog::places_of(std::span<const Slot> slots) const {
  std::vector<RowChunks::Place> places(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i] != kNoSlot) places[i] = place_of(slots[i]);
  }
  return places;
}

}  // namespace weir
