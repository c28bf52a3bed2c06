#include "upgrade/operators/images.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "executor/state/saved_tables.h"
#include "upgrade/operators/key_images.h"

namespace weir::format1 {
namespace {

// Skips a table of keys that say nothing that the rows after them do not.
ByteReader& past_keys(ByteReader& in) {
  const SlotPoolImage pool(in);
  for (size_t left = pool.end - pool.free.size(); left > 0; --left) {
    in.get<Slot>();
    in.get_string();
  }
  return in;
}

}  // namespace

void require(bool is_plausible) {
  if (!is_plausible)
    throw SqlError(sqlstate::kDataCorrupted, "the state that Weir 0.1 saved does not fit its query");
}

void expect_synopsis(ByteReader& in, std::string_view name) { require(in.get_string() == name); }

Rows read_rows(ByteReader& in, const std::vector<Type>& types) {
  Rows rows = in.get_rows();
  require(std::ranges::equal(rows.columns, types, are_held_alike, &Column::type));
  return with_types(std::move(rows), types);
}

SlotPoolImage::SlotPoolImage(ByteReader& in) : end(in.get<Slot>()), free(in.get_vector<Slot>()) {
  require(free.size() <= end && std::ranges::all_of(free, [&](Slot slot) { return slot < end; }));
}

std::vector<Slot> SlotPoolImage::in_use() const {
  std::vector<Slot> slots = row_range(0, end);
  for (const Slot slot : free) slots[slot] = kNoSlot;
  std::erase(slots, kNoSlot);
  return slots;
}

KeyTableImage::KeyTableImage(ByteReader& in) : starts_{0} {
  const SlotPoolImage pool(in);
  require(pool.end <= in.most_bytes());
  slot_end_ = pool.end;
  index_.assign(pool.end, kNoSlot);
  for (size_t left = pool.end - pool.free.size(); left > 0; --left) {
    const auto slot = in.get<Slot>();
    require(slot < pool.end);
    index_[slot] = slots_.size();
    slots_.push_back(slot);
    starts_.push_back(bytes_.append(in.get_string()).size());
  }
}

std::string_view KeyTableImage::key(Slot slot) const {
  require(holds(slot));
  const size_t start = starts_[index_[slot]];
  return std::string_view(bytes_).substr(start, starts_[index_[slot] + 1] - start);
}

Rows KeyTableImage::read(std::span<const Slot> slots, const std::vector<Type>& types, bool exact) const {
  std::vector<std::string_view> keys(slots.size());
  std::ranges::transform(slots, keys.begin(), [&](Slot slot) { return key(slot); });
  return decode_keys(keys, types, exact);
}

RowStoreImage::RowStoreImage(ByteReader& in, const std::vector<Type>& types)
    : slots_(in.get_vector<Slot>()), parts_{Rows::empty(types).gather(std::array{kNoRow})} {
  // A slot that is not filled is in a list of free ones, so it takes bytes too.
  require(std::ranges::is_sorted(slots_) && (slots_.empty() || slots_.back() < in.most_bytes()));
  if (!slots_.empty()) places_.resize(slots_.back() + 1);
  for (size_t done = 0; done < slots_.size();) {
    const auto part = static_cast<uint32_t>(parts_.size());
    const size_t count = parts_.emplace_back(read_rows(in, types)).count;
    require(count > 0 && count <= slots_.size() - done);
    for (RowIndex row = 0; row < count; ++row) places_[slots_[done++]] = {part, row};
  }
}

Rows RowStoreImage::read(std::span<const Slot> slots) const {
  std::vector<RowPlace> places(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i] == kNoSlot) continue;
    places[i] = at(places_, slots[i]);
    require(places[i].part != 0);
  }
  return gather(parts_, places);
}

CountedRowsImage::CountedRowsImage(ByteReader& in, const std::vector<Type>& types)
    : rows(past_keys(in), types), counts(in.get_vector<int64_t>()) {
  require(rows.slots().empty() || rows.slots().back() < counts.size());
}

RowChunksImage::RowChunksImage(ByteReader& in, const std::vector<Type>& types) {
  const SlotPoolImage pool(in);
  in.get<Slot>();  // the chunk that was taking new rows
  const Rows none = Rows::empty(types);
  for (Slot chunk = 0; chunk < pool.end; ++chunk)
    chunks_.push_back(in.get<uint64_t>() > 0 ? read_rows(in, types) : none);
  chunks_.push_back(none);
}

Rows RowChunksImage::read(std::span<const RowPlace> places) const {
  // Only the chunks that are read are passed on, since there may be very many.
  std::vector<Rows> used = {chunks_.back()};
  std::unordered_map<uint32_t, uint32_t> place_of_chunk;
  std::vector<RowPlace> picks;
  picks.reserve(places.size());
  for (const auto [chunk, row] : places) {
    require(row < at(chunks_, chunk).count);
    const auto [found, is_new] = place_of_chunk.try_emplace(chunk, used.size());
    if (is_new) used.push_back(chunks_[chunk]);
    picks.push_back({found->second, row});
  }
  return gather(used, picks);
}

RowLogImage::RowLogImage(ByteReader& in, const std::vector<Type>& types) : chunks_(in, types) {
  // Rows are numbered from the first that there ever was, and each run of them is one chunk.
  struct Run {
    uint64_t first;
    uint64_t end;
    uint64_t chunk;
  };
  const auto runs = in.get_vector<Run>();
  in.get_vector<uint64_t>();  // an index of the runs
  in.get<uint64_t>();         // how many runs had been dropped
  const auto first = in.get<uint64_t>();
  const auto end = in.get<uint64_t>();
  for (const Run& run : runs) {
    require(run.first <= run.end && run.end - run.first <= chunks_.size_of(run.chunk));
    for (uint64_t row = std::max(first, run.first); row < run.end; ++row)
      places_.push_back({static_cast<uint32_t>(run.chunk), static_cast<RowIndex>(row - run.first)});
  }
  require(places_.size() == end - first);
}

Rows RowLogImage::read(std::span<const Slot> slots) const {
  std::vector<RowPlace> places(slots.size());
  std::ranges::transform(slots, places.begin(), [&](Slot slot) { return at(places_, slot); });
  return chunks_.read(places);
}

DueQueueImage::DueQueueImage(ByteReader& in) {
  in.get_vector<std::array<uint64_t, 3>>();  // a heap, which follows from the items
  items_ = in.get_vector<Item>();
  in.get<uint64_t>();  // the last turn
}

std::vector<Slot> DueQueueImage::scheduled() const {
  std::vector<Slot> slots = row_range(0, items_.size());
  std::erase_if(slots, [&](Slot slot) { return !is_scheduled(slot); });
  std::ranges::sort(slots, {}, [&](Slot slot) { return items_[slot].turn; });
  return slots;
}

}  // namespace weir::format1
