#pragma once

#include <span>
#include <vector>

#include "executor/state/ring.h"
#include "executor/state/row_chunks.h"

namespace weir {

// Rows that leave, if ever, in the very order in which they came. A slot is a place in that order, counted
// from the oldest row that is left. It has nothing for each row but the shared columns in which that came.
class RowLog final : public Synopsis {
 public:
  explicit RowLog(std::vector<Type> types) : chunks_(std::move(types)) {}

  size_t size() const { return end_ - first_; }
  const std::vector<Type>& types() const { return chunks_.types(); }
  void append(const Rows& rows);
  void drop_oldest(size_t count);

  // kNoSlot gives a row of NULLs.
  Rows read(std::span<const Slot> slots, std::span<const size_t> columns) {
    return chunks_.read(places_of(slots), columns);
  }
  Rows read(std::span<const Slot> slots) { return chunks_.read(places_of(slots)); }
  // Some rows, and the place among them of this one.
  std::pair<const Rows&, RowIndex> find(Slot slot) const {
    const RowChunks::Place place = place_of(slot);
    return {chunks_.chunk_of(place), place.row};
  }

  size_t bytes() const override { return chunks_.bytes() + runs_.bytes() + marks_.bytes(); }

 private:
  static constexpr size_t kRowsPerMark = 64;

  // Rows and runs are numbered from the first that there ever was.
  struct Run {
    uint64_t first;
    uint64_t end;
    uint64_t chunk;
  };

  RowChunks::Place place_of(Slot slot) const {
    const uint64_t row = first_ + slot;
    size_t run = std::max(marks_[row / kRowsPerMark - first_ / kRowsPerMark], dropped_runs_) - dropped_runs_;
    run += static_cast<size_t>(row >= runs_[run].end);  // hard to predict, and nearly always enough
    while (row >= runs_[run].end) ++run;
    return {static_cast<Slot>(runs_[run].chunk), static_cast<RowIndex>(row - runs_[run].first)};
  }
  std::vector<RowChunks::Place> places_of(std::span<const Slot> slots) const;
  void advance_first(size_t count);

  RowChunks chunks_;
  Ring<Run> runs_;        // one for each chunk
  Ring<uint64_t> marks_;  // the run of every 64th row
  uint64_t dropped_runs_ = 0;
  uint64_t first_ = 0;
  uint64_t end_ = 0;
};

}  // namespace weir
