#include "executor/synopses/key_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>

namespace weir {
namespace {

uint32_t hash_of(std::string_view key) { return static_cast<uint32_t>(XXH3_64bits(key.data(), key.size())); }

std::vector<uint32_t> hash_all(const Keys& keys) {
  std::vector<uint32_t> hashes(keys.size());
  for (size_t row = 0; row < keys.size(); ++row) hashes[row] = hash_of(keys[row]);
  return hashes;
}

}  // namespace

inline size_t KeyTable::probe(std::string_view key, uint32_t hash) const {
  const size_t mask = buckets_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Bucket bucket = buckets_[at];
    if (bucket.slot == kNoSlot || (bucket.hash == hash && keys_[bucket.slot].view() == key)) return at;
  }
}

inline void KeyTable::prefetch(const std::vector<uint32_t>& hashes, size_t row) const {
  constexpr size_t kRowsAhead = 12;
  if (row + kRowsAhead < hashes.size()) {
    __builtin_prefetch(&buckets_[hashes[row + kRowsAhead] & (buckets_.size() - 1)]);
  }
}

std::vector<Slot> KeyTable::find_or_add(const Keys& keys, Selection* added) {
  const std::vector<uint32_t> hashes = hash_all(keys);
  std::vector<Slot> slots(keys.size());
  for (size_t row = 0; row < keys.size(); ++row) {
    prefetch(hashes, row);
    Bucket& bucket = buckets_[probe(keys[row], hashes[row])];
    if (bucket.slot != kNoSlot) {
      slots[row] = bucket.slot;
      continue;
    }
    slots[row] = slots_.take();
    bucket = {hashes[row], slots[row]};
    store(slots[row], keys[row], hashes[row]);
    if (added) added->push_back(row);
    if (size() * 2 > buckets_.size()) rebuild_buckets();
  }
  return slots;
}

std::vector<Slot> KeyTable::find(const Keys& keys) const {
  const std::vector<uint32_t> hashes = hash_all(keys);
  std::vector<Slot> slots(keys.size());
  for (size_t row = 0; row < keys.size(); ++row) {
    prefetch(hashes, row);
    slots[row] = buckets_[probe(keys[row], hashes[row])].slot;
  }
  return slots;
}

void KeyTable::erase(Slot slot) {
  if (!holds(slot)) return;
  StoredKey& key = keys_[slot];
  const size_t mask = buckets_.size() - 1;
  size_t hole = key.hash & mask;
  while (buckets_[hole].slot != slot) hole = (hole + 1) & mask;
  // Later buckets move back into the hole, so that keys coming and going leave no tombstones.
  for (size_t at = (hole + 1) & mask; buckets_[at].slot != kNoSlot; at = (at + 1) & mask) {
    if (((at - buckets_[at].hash) & mask) >= ((at - hole) & mask)) {
      buckets_[hole] = buckets_[at];
      hole = at;
    }
  }
  buckets_[hole] = {};
  if (key.size > kInlineBytes) long_keys_.deallocate(key.elsewhere, key.size, 1);
  key.size = kFree;
  slots_.give_back(slot);
}

void KeyTable::store(Slot slot, std::string_view key, uint32_t hash) {
  if (slot >= keys_.size()) keys_.resize(slot + 1);
  StoredKey& stored = keys_[slot];
  stored.size = key.size();
  stored.hash = hash;
  if (key.size() > kInlineBytes) stored.elsewhere = static_cast<char*>(long_keys_.allocate(key.size(), 1));
  std::memcpy(key.size() > kInlineBytes ? stored.elsewhere : stored.in_place, key.data(), key.size());
}

void KeyTable::rebuild_buckets() {
  buckets_.assign(std::bit_ceil(size() * 2 + 8), {});
  const size_t mask = buckets_.size() - 1;
  for (Slot slot = 0; slot < keys_.size(); ++slot) {
    if (!holds(slot)) continue;
    size_t at = keys_[slot].hash & mask;
    while (buckets_[at].slot != kNoSlot) at = (at + 1) & mask;
    buckets_[at] = {keys_[slot].hash, slot};
  }
}

size_t KeyTable::bytes() const {
  return bytes_of(buckets_) + bytes_of(keys_) + slots_.bytes() + long_keys_.bytes();
}

void KeyTable::save(ByteWriter& out) const {
  slots_.save(out);
  for (Slot slot = 0; slot < keys_.size(); ++slot) {
    if (!holds(slot)) continue;
    out.put(slot);
    out.put_string(keys_[slot].view());
  }
}

void KeyTable::restore(ByteReader& in) {
  slots_.restore(in);
  for (size_t i = 0; i < size(); ++i) {
    const auto slot = in.get<Slot>();
    const std::string_view key = in.get_string();
    store(slot, key, hash_of(key));
  }
  rebuild_buckets();
}

}  // namespace weir
