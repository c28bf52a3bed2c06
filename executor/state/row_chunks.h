#pragma once

#include <span>
#include <vector>

#include "common/columns/rows.h"
#include "executor/state/slot_pool.h"
#include "executor/state/synopsis.h"

namespace weir {

// Rows that leave in about the order in which they came. They stay in their columns, which all the queries
// that keep them share, and a chunk of them is freed with its last row.
class RowChunks final : public Synopsis {
 public:
  struct Place {
    Slot chunk = kNoSlot;
    RowIndex row = 0;
  };

  explicit RowChunks(std::vector<Type> types) : types_(std::move(types)) {}

  // The place of the first row. The others follow it in its chunk.
  Place add(const Rows& rows);
  // A place with no chunk gives a row of NULLs.
  Rows read(std::span<const Place> places, std::span<const size_t> columns);
  void erase(Slot chunk, size_t rows) {
    chunks_[chunk].waiting -= rows;
    if (chunks_[chunk].waiting == 0) free(chunk);
  }
  Rows read(std::span<const Place> places);
  // Reads whole rows, and erases them.
  Rows take(std::span<const Place> places);
  const std::vector<Type>& types() const { return types_; }
  const Rows& chunk_of(Place place) const { return chunks_[place.chunk].rows; }

  size_t bytes() const override { return row_bytes_ + bytes_of(chunks_) + slots_.bytes(); }

 private:
  struct Chunk {
    Rows rows;
    size_t waiting = 0;
    uint32_t part = kNoSlot;  // among those that are being read
  };

  void free(Slot chunk);
  void set_rows(Chunk& chunk, Rows rows);

  std::vector<Type> types_;
  std::vector<Chunk> chunks_;
  SlotPool slots_;
  Slot newest_ = kNoSlot;
  size_t row_bytes_ = 0;
};

}  // namespace weir
