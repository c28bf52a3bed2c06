#include "executor/state/row_table.h"

#include <algorithm>

#include "executor/state/key_table.h"

namespace weir {

RowTable::RowTable(const std::vector<Type>& types, std::vector<size_t> key)
    : key_(std::move(key)), store_(types) {}

std::vector<uint32_t> RowTable::hashes_of(const Rows& rows) const {
  return hash_all(Keys(rows, key_.empty() ? key_of_all(store_.column_count(), true) : key_of(key_)));
}

[[gnu::always_inline]] inline void RowTable::prefetch(std::span<const uint32_t> hashes, size_t row) const {
  constexpr size_t kRowsAhead = 8;
  if (buckets_.fit_in_cache() || row + 2 * kRowsAhead >= hashes.size()) return;
  __builtin_prefetch(&buckets_.home_of(hashes[row + 2 * kRowsAhead]));
  const Slot slot = buckets_[buckets_.probe(hashes[row + kRowsAhead], [](Slot) { return true; })].slot;
  if (slot == kNoSlot) return;
  store_.prefetch(slot);
  __builtin_prefetch(&copies_[slot]);
}

// A row whose last copy goes stays until the end of the call, since its key's next row is likely to follow.
std::vector<Slot> RowTable::add(const Rows& rows, std::span<const int64_t> copies) {
  const std::vector<uint32_t> hashes = hashes_of(rows);
  const Cells cells(rows);
  std::vector<Slot> slots(rows.count);
  Selection emptied;
  for (RowIndex row = 0; row < rows.count; ++row) {
    prefetch(hashes, row);
    slots[row] = find_or_add(cells, row, hashes[row]);
    rows_ += copies[row];
    if ((copies_[slots[row]] += copies[row]) == 0) emptied.push_back(row);
  }
  for (const RowIndex row : emptied) {
    const Slot slot = slots[row];
    if (copies_[slot] != 0 || !store_.is_filled(slot)) continue;
    for (OrderedIndex& index : indexes_) index.erase(slot);
    buckets_.erase(hashes[row], slot);
    store_.clear(slot);
    slots_.give_back(slot);
  }
  return slots;
}

Slot RowTable::find_or_add(const Cells& cells, size_t row, uint32_t hash) {
  Slot vacant = kNoSlot;
  SlotBuckets::Bucket& bucket = buckets_[buckets_.probe(hash, [&](Slot slot) {
    if (copies_[slot] != 0) return store_.is_identical(slot, cells, row);
    vacant = slot;
    return false;
  })];
  if (bucket.slot != kNoSlot) return bucket.slot;
  if (vacant != kNoSlot) {
    overwrite(vacant, cells, row);
    return vacant;
  }
  const Slot slot = slots_.take();
  if (slot == copies_.size()) copies_.push_back(0);
  bucket = {hash, slot};
  buckets_.make_room(slots_.in_use());
  store_.put(slot, cells, row);
  for (OrderedIndex& index : indexes_) index.insert(slot);
  return slot;
}

void RowTable::overwrite(Slot slot, const Cells& cells, size_t row) {
  const auto differs = [&](const KeyColumn& key) {
    return compare_cells(store_.types()[key.index], store_.at(slot, key.index), cells.at(row, key.index),
                         key) != 0;
  };
  std::vector<OrderedIndex*> moved_in;
  for (OrderedIndex& index : indexes_) {
    if (std::ranges::any_of(index.layout(), differs)) moved_in.emplace_back(&index)->erase(slot);
  }
  store_.clear(slot);
  store_.put(slot, cells, row);
  for (OrderedIndex* index : moved_in) index->insert(slot);
}

std::vector<Slot> RowTable::find_identical(const Rows& rows) const {
  const std::vector<uint32_t> hashes = hashes_of(rows);
  const Cells cells(rows);
  std::vector<Slot> slots(rows.count);
  for (size_t row = 0; row < rows.count; ++row) {
    prefetch(hashes, row);
    const auto is_it = [&](Slot slot) { return store_.is_identical(slot, cells, row); };
    slots[row] = buckets_[buckets_.probe(hashes[row], is_it)].slot;
  }
  return slots;
}

bool RowTable::has_key(Slot slot, const Cells& keys, size_t row) const {
  for (size_t i = 0; i < key_.size(); ++i) {
    if (compare_cells(store_.types()[key_[i]], store_.at(slot, key_[i]), keys.at(row, i), {}) != 0)
      return false;
  }
  return true;
}

std::vector<Slot> RowTable::find_by_key(const Rows& keys) const {
  std::vector<Slot> slots(keys.count, kNoSlot);
  if (key_.empty()) return slots;
  const std::vector<uint32_t> hashes = hash_all(Keys(keys, key_of_all(key_.size(), false)));
  const Cells cells(keys);
  for (size_t row = 0; row < keys.count; ++row) {
    prefetch(hashes, row);
    slots[row] =
        buckets_[buckets_.probe(hashes[row], [&](Slot slot) { return has_key(slot, cells, row); })].slot;
  }
  return slots;
}

void RowTable::list_by_key(const Rows& keys, std::vector<Slot>& slots) const {
  const std::vector<uint32_t> hashes = hash_all(Keys(keys, key_of_all(key_.size(), false)));
  const Cells cells(keys);
  for (size_t row = 0; row < keys.count; ++row) {
    prefetch(hashes, row);
    buckets_.probe(hashes[row], [&](Slot slot) {
      if (has_key(slot, cells, row)) slots.push_back(slot);
      return false;
    });
  }
}

const OrderedIndex& RowTable::add_index(KeyLayout layout) {
  return indexes_.emplace_back(store_, std::move(layout), slots());
}

void RowTable::drop_index(const OrderedIndex& index) {
  indexes_.remove_if([&](const OrderedIndex& each) { return &each == &index; });
}

std::vector<Slot> RowTable::slots() const {
  std::vector<Slot> slots;
  slots.reserve(distinct_rows());
  for (Slot slot = 0; slot < copies_.size(); ++slot) {
    if (copies_[slot] != 0) slots.push_back(slot);
  }
  return slots;
}

}  // namespace weir
