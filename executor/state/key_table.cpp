#include "executor/state/key_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <utility>

#include "executor/state/key_decoder.h"

namespace weir {
namespace {

// How many keys ahead of its use each of two dependent cache lines is asked for.
constexpr size_t kAhead = 8;

uint32_t hash_of(std::string_view key) { return static_cast<uint32_t>(XXH3_64bits(key.data(), key.size())); }

// Keys are mostly too short to be worth a call of memcmp.
[[gnu::always_inline]] inline bool same_key(std::string_view a, std::string_view b) {
  constexpr size_t kWord = 8;
  if (a.size() != b.size()) return false;
  const auto same_half = [&](size_t at) { return std::memcmp(&a[at], &b[at], kWord / 2) == 0; };
  const auto same_word = [&](size_t at) { return std::memcmp(&a[at], &b[at], kWord) == 0; };
  if (a.size() < kWord / 2) return a == b;
  if (a.size() < kWord) return same_half(0) && same_half(a.size() - kWord / 2);
  for (size_t at = 0; at + kWord < a.size(); at += kWord) {
    if (!same_word(at)) return false;
  }
  return same_word(a.size() - kWord);
}

}  // namespace

[[gnu::flatten]] std::vector<uint32_t> hash_all(const Keys& keys) {
  std::vector<uint32_t> hashes(keys.size());
  keys.with_known_size([&](const auto key_of) {
    for (size_t row = 0; row < hashes.size(); ++row) hashes[row] = hash_of(key_of(row));
  });
  return hashes;
}

[[gnu::always_inline]] inline size_t KeyTable::probe(std::string_view key, uint32_t hash) const {
  const size_t mask = buckets_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Bucket bucket = buckets_[at];
    if (bucket.slot == kNoSlot || (bucket.hash == hash && same_key(key, keys_[bucket.slot].view())))
      return at;
  }
}

[[gnu::always_inline]] inline void KeyTable::prefetch(std::span<const uint32_t> hashes, size_t row) const {
  constexpr size_t kCachedBuckets = 4096;
  if (buckets_.size() <= kCachedBuckets || row + 2 * kAhead >= hashes.size()) return;
  const size_t mask = buckets_.size() - 1;
  __builtin_prefetch(&buckets_[hashes[row + 2 * kAhead] & mask]);
  const Bucket bucket = buckets_[hashes[row + kAhead] & mask];
  // Multiplied, because a branch on whether the key is there would be hard to predict.
  __builtin_prefetch(keys_.data() +
                     bucket.slot * size_t{bucket.hash == hashes[row + kAhead] && bucket.slot != kNoSlot});
}

[[gnu::always_inline]] inline void KeyTable::store(Slot slot, std::string_view key, uint32_t hash) {
  while (slot >= keys_.size()) keys_.emplace_back();
  StoredKey& stored = keys_[slot];
  stored.size = key.size();
  stored.hash = hash;
  if (key.size() > kInlineBytes) stored.elsewhere = static_cast<char*>(long_keys_.allocate(key.size(), 1));
  std::memcpy(key.size() > kInlineBytes ? stored.elsewhere : stored.in_place, key.data(), key.size());
}

std::vector<Slot> KeyTable::find_or_add(const Keys& keys, Selection* added) {
  const std::vector<uint32_t> hashes = hash_all(keys);
  std::vector<Slot> slots(keys.size());
  keys.with_known_size([&, hashes = std::span(hashes), slots = slots.data()](const auto key_of) {
    for (size_t row = 0; row < hashes.size(); ++row) {
      prefetch(hashes, row);
      Bucket& bucket = buckets_[probe(key_of(row), hashes[row])];
      slots[row] = bucket.slot;
      if (bucket.slot != kNoSlot) continue;
      slots[row] = slots_.take();
      bucket = {hashes[row], slots[row]};
      store(slots[row], key_of(row), hashes[row]);
      if (added) added->push_back(row);
      if (size() * 2 > buckets_.size()) grow_buckets();
    }
  });
  return slots;
}

std::vector<Slot> KeyTable::find(const Keys& keys) const {
  const std::vector<uint32_t> hashes = hash_all(keys);
  std::vector<Slot> slots(keys.size());
  keys.with_known_size([&](const auto key_of) {
    for (size_t row = 0; row < hashes.size(); ++row) {
      prefetch(hashes, row);
      slots[row] = buckets_[probe(key_of(row), hashes[row])].slot;
    }
  });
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

void KeyTable::erase(std::span<const Slot> slots) {
  for (size_t i = 0; i < slots.size(); ++i) {
    if (i + 2 * kAhead < slots.size()) {
      __builtin_prefetch(&keys_[slots[i + 2 * kAhead]]);
      __builtin_prefetch(&buckets_[keys_[slots[i + kAhead]].hash & (buckets_.size() - 1)]);
    }
    erase(slots[i]);
  }
}

// The old buckets are read in order, so the new ones are written almost in order.
void KeyTable::grow_buckets() {
  for (const Bucket bucket : std::exchange(buckets_, std::vector<Bucket>(2 * buckets_.size()))) {
    if (bucket.slot != kNoSlot) place(bucket);
  }
}

void KeyTable::place(Bucket bucket) {
  const size_t mask = buckets_.size() - 1;
  size_t at = bucket.hash & mask;
  while (buckets_[at].slot != kNoSlot) at = (at + 1) & mask;
  buckets_[at] = bucket;
}

size_t KeyTable::bytes() const {
  return bytes_of(buckets_) + bytes_of(keys_) + slots_.bytes() + long_keys_.bytes();
}

std::vector<Slot> KeyTable::slots() const {
  std::vector<Slot> slots;
  slots.reserve(size());
  for (Slot slot = 0; slot < keys_.size(); ++slot) {
    if (holds(slot)) slots.push_back(slot);
  }
  return slots;
}

Rows KeyTable::read(std::span<const Slot> slots, const std::vector<Type>& types, bool exact) const {
  std::vector<std::string_view> keys(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) keys[i] = keys_[slots[i]].view();
  return decode_keys(keys, types, key_of_all(types.size(), exact));
}

}  // namespace weir
