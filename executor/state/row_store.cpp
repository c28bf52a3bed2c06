#include "executor/state/row_store.h"

#include <numeric>

#include "executor/state/prefetch.h"

namespace weir {
namespace {

constexpr std::byte kYes{1};

template <class T>
T load(const std::byte* at) {
  T value;
  std::memcpy(static_cast<void*>(&value), at, sizeof value);
  return value;
}

// Calls `use` with the width, as a constant if it is a common one, so that no copy or comparison is a call.
template <class Use>
[[gnu::always_inline]] inline auto with_known_width(size_t width, const Use& use) {
  if (width == sizeof(int64_t)) return use(sizeof(int64_t));
  return width == sizeof(Text) ? use(sizeof(Text)) : use(width);
}

}  // namespace

Cells::Cells(const Rows& rows) {
  columns_.reserve(rows.columns.size());
  for (const ColumnPtr& column : rows.columns)
    columns_.push_back({column->values<std::byte>(), column->nulls(), width_of(column->type().layout())});
}

RowStore::RowStore(std::vector<Type> types) : types_(std::move(types)), record_bytes_(1 + types_.size()) {
  for (const Type type : types_) {
    offsets_.push_back(record_bytes_);
    if (type.layout() == Layout::Text) text_offsets_.push_back(record_bytes_);
    record_bytes_ += width_of(type.layout());
  }
  offsets_.push_back(record_bytes_);
  null_record_.resize(record_bytes_);
}

[[gnu::always_inline]] inline std::byte* RowStore::make_record(Slot slot) {
  while (slot >= pages_.size() * kSlotsPerPage)
    pages_.push_back(std::make_unique<std::byte[]>(kSlotsPerPage * record_bytes_));
  std::byte* start = record(slot);
  *start = kYes;
  return start;
}

void RowStore::put(std::span<const Slot> slots, const Rows& rows, std::span<const RowIndex> picks) {
  std::vector<std::byte*> records(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) records[i] = make_record(slots[i]);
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

void RowStore::put(Slot slot, const Cells& cells, size_t row) {
  std::byte* start = make_record(slot);
  const size_t* offsets = offsets_.data();
  const std::byte* zeros = null_record_.data();
  for (size_t c = 0, count = types_.size(); c < count; ++c) {
    const Cell cell = cells.at(row, c);
    start[1 + c] = cell ? kYes : std::byte{0};
    with_known_width(offsets[c + 1] - offsets[c],
                     [&](size_t width) { std::memcpy(start + offsets[c], cell ? cell : zeros, width); });
  }
  for (const size_t offset : text_offsets_) {
    const Text text = long_text_.copy(load<Text>(start + offset));
    std::memcpy(start + offset, &text, sizeof text);
  }
}

bool RowStore::is_identical(Slot slot, const Cells& cells, size_t row) const {
  const std::byte* start = record(slot);
  for (size_t c = 0; c < types_.size(); ++c) {
    const Cell given = cells.at(row, c);
    if ((start[1 + c] == kYes) != (given != nullptr)) return false;
    const Cell stored = start + offsets_[c];
    const auto has_same_bytes = [&](size_t width) { return std::memcmp(stored, given, width) == 0; };
    if (given && !with_known_width(offsets_[c + 1] - offsets_[c], has_same_bytes) &&
        compare_as_keys(types_[c], stored, given, true) != 0)
      return false;
  }
  return true;
}

void RowStore::prefetch(Slot slot) const {
  constexpr size_t kMostBytes = 256;
  weir::prefetch(record(slot), std::min(record_bytes_, kMostBytes));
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
  for (const KeyColumn& key : layout) {
    const int order = compare_cells(types_[key.index], at(a, key.index), at(b, key.index), key);
    if (order != 0) return order;
  }
  return 0;
}

std::vector<Slot> RowStore::filled_slots() const {
  std::vector<Slot> slots;
  for (Slot slot = 0; slot < pages_.size() * kSlotsPerPage; ++slot) {
    if (is_filled(slot)) slots.push_back(slot);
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
