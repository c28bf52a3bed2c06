#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/columns/rows.h"
#include "executor/state/arena.h"
#include "executor/state/keys.h"
#include "executor/state/slot_pool.h"
#include "executor/state/synopsis.h"

namespace weir {

// The bytes of one value, which need not be aligned; or null for NULL.
using Cell = const std::byte*;

// How two values compare as a column of a key.
inline int compare_cells(Type type, Cell a, Cell b, const KeyColumn& key) {
  if (!a || !b) return !a && !b ? 0 : (a != nullptr) == key.nulls_first ? 1 : -1;
  const int order = compare_as_keys(type, a, b, key.exact);
  return order == 0 ? 0 : (order < 0) == key.descending ? 1 : -1;
}

// Reaches the values of some rows, which must outlive it, with no regard to their types.
class Cells {
 public:
  explicit Cells(const Rows& rows);

  Cell at(size_t row, size_t column) const {
    const Source& source = columns_[column];
    return source.nulls && source.nulls[row] ? nullptr : source.values + row * source.width;
  }

 private:
  struct Source {
    const std::byte* values;
    const uint8_t* nulls;
    size_t width;
  };

  std::vector<Source> columns_;
};

// Copies of rows, at slots that its owner chooses. Each row is one record, so that reading it touches
// little memory; rows go in and out a column at a time.
class RowStore final : public Synopsis {
 public:
  explicit RowStore(std::vector<Type> types);

  // Row picks[i] of `rows` goes to slots[i], which is empty.
  void put(std::span<const Slot> slots, const Rows& rows, std::span<const RowIndex> picks);
  void put(Slot slot, const Cells& cells, size_t row);
  // kNoSlot gives a row of NULLs. The result outlives the slots.
  Rows read(std::span<const Slot> slots) const;
  Rows read(std::span<const Slot> slots, std::span<const size_t> columns) const;
  void clear(Slot slot);
  Cell at(Slot slot, size_t column) const {
    const std::byte* start = record(slot);
    return start[1 + column] == std::byte{0} ? nullptr : start + offsets_[column];
  }
  // Whether the stored row is that very row, with 1.0 told from 1.00.
  bool is_identical(Slot slot, const Cells& cells, size_t row) const;
  void prefetch(Slot slot) const;
  // Compares two stored rows as their keys would compare.
  int compare(Slot a, Slot b, const KeyLayout& layout) const;

  bool is_filled(Slot slot) const { return *record(slot) != std::byte{0}; }
  // The slots that hold a row, in order.
  std::vector<Slot> filled_slots() const;
  size_t column_count() const { return types_.size(); }
  const std::vector<Type>& types() const { return types_; }

  size_t bytes() const override;

 private:
  static constexpr size_t kSlotsPerPage = 128;

  std::byte* record(Slot slot) const {
    return pages_[slot / kSlotsPerPage].get() + slot % kSlotsPerPage * record_bytes_;
  }
  std::byte* make_record(Slot slot);
  Column read_column(std::span<const std::byte* const> records, size_t column) const;

  // A record is a byte that says it is filled, a byte for each column that says it has a value, and the
  // values.
  std::vector<Type> types_;
  std::vector<size_t> offsets_;  // and the record's end
  std::vector<size_t> text_offsets_;
  size_t record_bytes_;
  std::vector<std::byte> null_record_;
  std::vector<std::unique_ptr<std::byte[]>> pages_;
  Arena long_text_;
};

// A RowStore that chooses the slots itself.
class RowPool final : public Synopsis {
 public:
  explicit RowPool(std::vector<Type> types) : store_(std::move(types)) {}

  std::vector<Slot> insert(const Rows& rows, std::span<const RowIndex> picks);
  void erase(Slot slot) {
    store_.clear(slot);
    slots_.give_back(slot);
  }

  const RowStore& store() const { return store_; }
  size_t size() const { return slots_.in_use(); }
  size_t slot_end() const { return slots_.end(); }

  size_t bytes() const override { return store_.bytes() + slots_.bytes(); }

 private:
  RowStore store_;
  SlotPool slots_;
};

}  // namespace weir
