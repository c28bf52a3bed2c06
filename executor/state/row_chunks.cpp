#include "executor/state/row_chunks.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace weir {

RowChunks::Place RowChunks::add(const Rows& rows) {
  // Rows that come a few at a time share a chunk, which has a cost of its own.
  constexpr size_t kFewRows = 64;
  if (rows.count == 0) return {};
  if (newest_ == kNoSlot || std::max(rows.count, chunks_[newest_].rows.count) >= kFewRows) {
    newest_ = slots_.take();
    chunks_.resize(slots_.end());
  }
  // Text that is a fair part of the input's buffers is not worth a copy for the short time that it stays.
  constexpr double kLeastTextShare = 0.125;
  Chunk& chunk = chunks_[newest_];
  const auto first = static_cast<RowIndex>(chunk.rows.count);
  set_rows(chunk, first == 0 ? rows.detached(kLeastTextShare)
                             : concatenate(std::array{chunk.rows, rows}).detached());
  chunk.waiting += rows.count;
  return {newest_, first};
}

Rows RowChunks::read(std::span<const Place> places, std::span<const size_t> columns) {
  if (places.empty()) return Rows::empty(types_).pick_columns(columns);
  Chunk nulls;
  std::vector<Chunk*> sources;
  std::vector<RowPlace> picks(places.size());
  for (size_t i = 0; i < places.size(); ++i) {
    Chunk& chunk = places[i].chunk == kNoSlot ? nulls : chunks_[places[i].chunk];
    if (chunk.part == kNoSlot) {
      chunk.part = sources.size();
      sources.push_back(&chunk);
    }
    picks[i] = {chunk.part, places[i].row};
  }
  if (nulls.part != kNoSlot) nulls.rows = Rows::empty(types_).gather(std::array{kNoRow});
  for (Chunk* chunk : sources) chunk->part = kNoSlot;

  Rows rows{.count = places.size()};
  std::vector<const Column*> parts(sources.size());
  for (const size_t column : columns) {
    for (size_t part = 0; part < parts.size(); ++part)
      parts[part] = sources[part]->rows.columns[column].get();
    rows.columns.push_back(share(gather(parts, picks)));
  }
  return rows;
}

Rows RowChunks::read(std::span<const Place> places) {
  std::vector<size_t> all(types_.size());
  std::iota(all.begin(), all.end(), 0);
  return read(places, all);
}

Rows RowChunks::take(std::span<const Place> places) {
  Rows rows = read(places);
  for (size_t first = 0, end = 0; first < places.size(); first = end) {
    while (end < places.size() && places[end].chunk == places[first].chunk) ++end;
    erase(places[first].chunk, end - first);
  }
  return rows;
}

void RowChunks::free(Slot chunk) {
  set_rows(chunks_[chunk], {});
  slots_.give_back(chunk);
  if (chunk == newest_) newest_ = kNoSlot;
}

void RowChunks::set_rows(Chunk& chunk, Rows rows) {
  row_bytes_ += rows.bytes();
  row_bytes_ -= std::exchange(chunk.rows, std::move(rows)).bytes();
}

}  // namespace weir
