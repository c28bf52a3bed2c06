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

// Copies of rows, at slots that its owner chooses. Each row is one record, so that reading it touches
// little memory; rows go in and out a column at a time.
class RowStore final : public Synopsis {
 public:
  explicit RowStore(std::vector<Type> types);

  // Row picks[i] of `rows` goes to slots[i], which is empty.
  void put(std::span<const Slot> slots, const Rows& rows, std::span<const RowIndex> picks);
  // kNoSlot gives a row of NULLs. The result outlives the slots.
  Rows read(std::span<const Slot> slots) const;
  Rows read(std::span<const Slot> slots, std::span<const size_t> columns) const;
  void clear(Slot slot);
  // Compares two stored rows as their keys would compare.
  int compare(Slot a, Slot b, const KeyLayout& layout) const;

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
  Column read_column(std::span<const std::byte* const> records, size_t column) const;

  // A record is a byte that says it is filled, a byte for each column that says it has a value, and the
  // values.
  std::vector<Type> types_;
  std::vector<size_t> offsets_;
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
