#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "executor/state/arena.h"
#include "executor/state/keys.h"
#include "executor/state/slot_buckets.h"
#include "executor/state/synopsis.h"

namespace weir {

std::vector<uint32_t> hash_all(const Keys& keys);

// A flat hash table that gives each distinct key a slot. It is probed a batch at a time.
class KeyTable final : public Synopsis {
 public:
  // The slot of each key. Rows whose key is new are appended to `added`, if it is given.
  std::vector<Slot> find_or_add(const Keys& keys, Selection* added = nullptr);
  // kNoSlot for a key that is not there.
  std::vector<Slot> find(const Keys& keys) const;
  // Does nothing if the slot is already free.
  void erase(Slot slot);
  void erase(std::span<const Slot> slots);

  bool holds(Slot slot) const { return slot < keys_.size() && keys_[slot].size != kFree; }
  // The slots that hold a key, in ascending order.
  std::vector<Slot> slots() const;
  // The values of which these slots' keys were made, in ascending columns of these types. Unless the columns
  // were `exact`, each value is only equal to the original: 1.00 comes back as 1.
  Rows read(std::span<const Slot> slots, const std::vector<Type>& types, bool exact = false) const;
  size_t size() const { return slots_.in_use(); }
  size_t slot_end() const { return slots_.end(); }

  size_t bytes() const override;

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  static constexpr size_t kInlineBytes = 24;

  struct alignas(32) StoredKey {
    std::string_view view() const { return {size <= kInlineBytes ? in_place : elsewhere, size}; }

    uint32_t size = kFree;
    uint32_t hash = 0;
    union {
      char in_place[kInlineBytes];
      char* elsewhere;
    };
  };

  // The bucket that holds the key, or the empty one where it belongs.
  size_t probe(std::string_view key, uint32_t hash) const;
  void prefetch(std::span<const uint32_t> hashes, size_t row) const;
  void store(Slot slot, std::string_view key, uint32_t hash);

  SlotBuckets buckets_;
  std::vector<StoredKey> keys_;
  SlotPool slots_;
  Arena long_keys_;
};

}  // namespace weir
