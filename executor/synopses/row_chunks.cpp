#include "executor/synopses/row_chunks.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace weir {

RowChunks::Place RowChunks::add(const Rows& rows) {
  // Rows that come a few at a time share a chunk, which has a cost of its own.
  constexpr size_t kFewRows = 64;
  if (rows.count == 0) return {};
  if (newest_ == kNoSlot || chunks_[newest_].rows.count >= kFewRows) {
    newest_ = slots_.take();
    chunks_.resize(slots_.end());
  }
  Chunk& chunk = chunks_[newest_];
  const auto first = static_cast<RowIndex>(chunk.rows.count);
  set_rows(chunk, (first == 0 ? rows : concatenate(std::array{chunk.rows, rows})).detached());
  chunk.waiting += rows.count;
  return {newest_, first};
}

Rows RowChunks::read(std::span<const Place> places, std::span<const size_t> columns) {
  std::vector<Slot> sources;
  for (const auto& [slot, row] : places) {
    if (slot == kNoSlot) continue;
    if (chunks_[slot].wanted.empty()) sources.push_back(slot);
    chunks_[slot].wanted.push_back(row);
  }
  std::vector<Rows> parts;
  RowIndex total = 0;
  for (const Slot slot : sources) {
    Chunk& chunk = chunks_[slot];
    parts.push_back(chunk.rows.pick_columns(columns).gather(std::exchange(chunk.wanted, {})));
    chunk.next_wanted = std::exchange(total, total + parts.back().count);
  }
  Selection order(places.size());
  for (size_t i = 0; i < places.size(); ++i)
    order[i] = places[i].chunk == kNoSlot ? kNoRow : chunks_[places[i].chunk].next_wanted++;
  const Rows by_chunk = parts.empty() ? Rows::empty(types_).pick_columns(columns) : concatenate(parts);
  return total == places.size() && std::ranges::is_sorted(order) ? by_chunk : by_chunk.gather(order);
}

Rows RowChunks::take(std::span<const Place> places) {
  std::vector<size_t> all(types_.size());
  std::iota(all.begin(), all.end(), 0);
  Rows rows = read(places, all);
  for (const Place place : places) erase(place);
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

void RowChunks::save(ByteWriter& out) const {
  slots_.save(out);
  out.put(newest_);
  for (const Chunk& chunk : chunks_) {
    out.put<uint64_t>(chunk.waiting);
    if (chunk.waiting > 0) out.put_rows(chunk.rows);
  }
}

void RowChunks::restore(ByteReader& in) {
  slots_.restore(in);
  newest_ = in.get<Slot>();
  chunks_.resize(slots_.end());
  for (Chunk& chunk : chunks_) {
    chunk.waiting = in.get<uint64_t>();
    if (chunk.waiting > 0) set_rows(chunk, in.get_rows());
  }
}

}  // namespace weir
