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
  return buckets_.probe(hash, [&](Slot slot) { return same_key(key, keys_[slot].view()); });
}

[[gnu::always_inline]] inline void KeyTable::prefetch(std::span<const uint32_t> hashes, size_t row) const {
  if (buckets_.fit_in_cache() || row + 2 * kAhead >= hashes.size()) return;
  __builtin_prefetch(&buckets_.home_of(hashes[row + 2 * kAhead]));
  const SlotBuckets::Bucket bucket = buckets_.home_of(hashes[row + kAhead]);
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
      SlotBuckets::Bucket& bucket = buckets_[probe(key_of(row), hashes[row])];
      slots[row] = bucket.slot;
      if (bucket.slot != kNoSlot) continue;
      slots[row] = slots_.take();
      bucket = {hashes[row], slots[row]};
      store(slots[row], key_of(row), hashes[row]);
      if (added) added->push_back(row);
      buckets_.make_room(size());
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
  buckets_.erase(key.hash, slot);
  if (key.size > kInlineBytes) long_keys_.deallocate(key.elsewhere, key.size, 1);
  key.size = kFree;
  slots_.give_back(slot);
}

void KeyTable::erase(std::span<const Slot> slots) {
  for (size_t i = 0; i < slots.size(); ++i) {
    if (i + 2 * kAhead < slots.size()) {
      __builtin_prefetch(&keys_[slots[i + 2 * kAhead]]);
      __builtin_prefetch(&buckets_.home_of(keys_[slots[i + kAhead]].hash));
    }
    erase(slots[i]);
  }
}

size_t KeyTable::bytes() const {
  return buckets_.bytes() + bytes_of(keys_) + slots_.bytes() + long_keys_.bytes();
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
