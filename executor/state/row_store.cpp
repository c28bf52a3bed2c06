#include "executor/state/row_store.h"

#include <numeric>

namespace weir {
namespace {

constexpr std::byte kYes{1};

template <class T>
T load(const std::byte* at) {
  T value;
  std::memcpy(static_cast<void*>(&value), at, sizeof value);
  return value;
}

}  // namespace

RowStore::RowStore(std::vector<Type> types) : types_(std::move(types)), record_bytes_(1 + types_.size()) {
  for (const Type type : types_) {
    offsets_.push_back(record_bytes_);
    if (type.layout() == Layout::Text) text_offsets_.push_back(record_bytes_);
    record_bytes_ += width_of(type.layout());
  }
  null_record_.resize(record_bytes_);
}

void RowStore::put(std::span<const Slot> slots, const Rows& rows, std::span<const RowIndex> picks) {
  std::vector<std::byte*> records(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    while (slots[i] >= pages_.size() * kSlotsPerPage) {
      pages_.push_back(std::make_unique<std::byte[]>(kSlotsPerPage * record_bytes_));
    }
    records[i] = record(slots[i]);
    *records[i] = kYes;
  }
  for (size_t c = 0; c < types_.size(); ++c) {
    const uint8_t* nulls = rows.columns[c]->nulls();
    // By value, or each store of a byte would have them all loaded again.
    dispatch(types_[c].layout(), [=, this, offset = offsets_[c], records = records.data(), &rows]<class T>() {
      const T* values = rows.columns[c]->values<T>();
      for (size_t i = 0; i < picks.size(); ++i) {
        T value = values[picks[i]];
        if constexpr (std::is_same_v<T, Text>) value = long_text_.copy(value);
        std::byte* at = records[i];
        at[1 + c] = nulls && nulls[picks[i]] ? std::byte{0} : kYes;
        std::memcpy(at + offset, &value, sizeof value);
      }
    });
  }
}

Rows RowStore::read(std::span<const Slot> slots) const {
  std::vector<size_t> all(types_.size());
  std::iota(all.begin(), all.end(), 0);
  return read(slots, all);
}

Rows RowStore::read(std::span<const Slot> slots, std::span<const size_t> columns) const {
  Rows rows{.count = slots.size()};
  if (columns.empty()) return rows;
  std::vector<const std::byte*> records(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    records[i] = slots[i] == kNoSlot ? null_record_.data() : record(slots[i]);
  }
  for (const size_t column : columns) rows.columns.push_back(share(read_column(records, column)));
  return rows;
}

Column RowStore::read_column(std::span<const std::byte* const> records, size_t column) const {
  Column result(types_[column], records.size());
  dispatch(types_[column].layout(), [=, offset = offsets_[column], &result]<class T>() {
    T* values = result.values<T>();
    for (size_t i = 0; i < records.size(); ++i) {
      values[i] = load<T>(records[i] + offset);
      if (records[i][1 + column] != kYes) result.set_null(i);
    }
  });
  if (types_[column].layout() == Layout::Text) result.copy_all_text();
  return result;
}

void RowStore::clear(Slot slot) {
  std::byte* at = record(slot);
  *at = std::byte{0};
  for (const size_t offset : text_offsets_) long_text_.release(load<Text>(at + offset));
}

int RowStore::compare(Slot a, Slot b, const KeyLayout& layout) const {
  const std::byte* left = record(a);
  const std::byte* right = record(b);
  for (const KeyColumn& key : layout) {
    const bool has_left = left[1 + key.index] == kYes;
    if (has_left != (right[1 + key.index] == kYes)) return has_left == key.nulls_first ? 1 : -1;
    const size_t offset = offsets_[key.index];
    const int order = compare_as_keys(types_[key.index], left + offset, right + offset, key.exact);
    if (order != 0) return (order < 0) == key.descending ? 1 : -1;
  }
  return 0;
}

std::vector<Slot> RowStore::filled_slots() const {
  std::vector<Slot> slots;
  for (Slot slot = 0; slot < pages_.size() * kSlotsPerPage; ++slot) {
    if (*record(slot) == kYes) slots.push_back(slot);
  }
  return slots;
}

size_t RowStore::bytes() const { return pages_.size() * kSlotsPerPage * record_bytes_ + long_text_.bytes(); }

std::vector<Slot> RowPool::insert(const Rows& rows, std::span<const RowIndex> picks) {
  std::vector<Slot> slots(picks.size());
  for (Slot& slot : slots) slot = slots_.take();
  store_.put(slots, rows, picks);
  return slots;
}

}  // namespace weir
