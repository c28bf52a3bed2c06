#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/columns/timeline.h"
#include "common/encoding/bytes.h"

// Format 1's memory images of the containers from which synopses were built. Each constructor reads one
// image. A slot that the image does not hold is reported as XX001.
namespace weir::format1 {

using Slot = uint32_t;
inline constexpr Slot kNoSlot = UINT32_MAX;

// Throws XX001 unless the image is one that Weir 0.1 could have written.
void require(bool is_plausible);

template <class T>
const T& at(const std::vector<T>& values, size_t index) {
  require(index < values.size());
  return values[index];
}

// The slots of a list that was linked through `next`, from `first` to kNoSlot. Throws if it goes in a circle.
template <class Next>
std::vector<Slot> linked_slots(Slot first, size_t most, const Next& next) {
  std::vector<Slot> slots;
  for (Slot slot = first; slot != kNoSlot; slot = next(slot)) {
    require(slots.size() < most);
    slots.push_back(slot);
  }
  return slots;
}

// Reads the name that precedes each synopsis.
void expect_synopsis(ByteReader& in, std::string_view name);

struct SlotPoolImage {
  explicit SlotPoolImage(ByteReader& in);
  // In ascending order.
  std::vector<Slot> in_use() const;

  Slot end;
  std::vector<Slot> free;
};

class KeyTableImage {
 public:
  explicit KeyTableImage(ByteReader& in);

  // The slots that hold a key, in ascending order.
  const std::vector<Slot>& slots() const { return slots_; }
  size_t slot_end() const { return slot_end_; }
  bool holds(Slot slot) const { return slot < index_.size() && index_[slot] != kNoSlot; }
  std::string_view key(Slot slot) const;
  // The values of which the keys were made. Unless they were `exact`, 1.00 comes back as 1.
  Rows read(std::span<const Slot> slots, const std::vector<Type>& types, bool exact = false) const;

 private:
  size_t slot_end_;
  std::vector<Slot> slots_;
  std::vector<Slot> index_;     // for each slot, its place in `slots_`
  std::vector<size_t> starts_;  // of each key in `bytes_`, and the end of the last
  std::string bytes_;
};

class RowStoreImage {
 public:
  RowStoreImage(ByteReader& in, const std::vector<Type>& types);

  // The slots that hold a row, in ascending order.
  const std::vector<Slot>& slots() const { return slots_; }
  // kNoSlot gives a row of NULLs.
  Rows read(std::span<const Slot> slots) const;

 private:
  std::vector<Slot> slots_;
  std::vector<RowPlace> places_;  // for each slot
  std::vector<Rows> parts_;       // the first is a row of NULLs
};

struct RowPoolImage : RowStoreImage {
  RowPoolImage(ByteReader& in, const std::vector<Type>& types) : RowStoreImage(in, types), pool(in) {}

  SlotPoolImage pool;
};

struct CountedRowsImage {
  CountedRowsImage(ByteReader& in, const std::vector<Type>& types);

  RowStoreImage rows;
  std::vector<int64_t> counts;  // for each slot
};

class RowChunksImage {
 public:
  RowChunksImage(ByteReader& in, const std::vector<Type>& types);

  size_t size_of(size_t chunk) const { return at(chunks_, chunk).count; }
  // A place is a chunk and a row of it, as a RowChunks::Place was.
  Rows read(std::span<const RowPlace> places) const;

 private:
  std::vector<Rows> chunks_;  // and an empty one, so that there is always one
};

// A slot is a row's place, counted from the oldest.
class RowLogImage {
 public:
  RowLogImage(ByteReader& in, const std::vector<Type>& types);

  size_t size() const { return places_.size(); }
  Rows read(std::span<const Slot> slots) const;

 private:
  RowChunksImage chunks_;
  std::vector<RowPlace> places_;
};

class DueQueueImage {
 public:
  explicit DueQueueImage(ByteReader& in);

  bool is_scheduled(Slot slot) const { return slot < items_.size() && items_[slot].turn != 0; }
  Time due(Slot slot) const { return at(items_, slot).due; }
  // In the order in which they were first scheduled, which breaks ties.
  std::vector<Slot> scheduled() const;

 private:
  struct Item {
    Time due;
    Time queued;
    uint64_t turn;
  };

  std::vector<Item> items_;
};

// Reads rows, and checks that they have these types.
Rows read_rows(ByteReader& in, const std::vector<Type>& types);

}  // namespace weir::format1
