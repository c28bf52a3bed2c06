#include "common/column.h"

#include <algorithm>

namespace weir {

Column::Column(Type type, size_t size)
    : type_(type),
      size_(size),
      capacity_(size),
      values_(std::make_unique_for_overwrite<std::byte[]>(size * width_of(type.layout()))) {}

Column Column::repeated(const Value& value, size_t size) {
  Column column(value.type, size);
  if (size == 0) return column;
  column.set(0, value);
  dispatch(value.type.layout(),
           [&]<class T>() { std::fill_n(column.values<T>() + 1, size - 1, *column.values<T>()); });
  if (value.is_null()) column.nulls_.assign(size, 1);
  return column;
}

void Column::resize(size_t size) {
  if (size > capacity_) {
    const size_t width = width_of(type_.layout());
    capacity_ = std::max(size, capacity_ * 2);
    auto grown = std::make_unique_for_overwrite<std::byte[]>(capacity_ * width);
    std::memcpy(grown.get(), values_.get(), size_ * width);
    values_ = std::move(grown);
  }
  if (!nulls_.empty()) nulls_.resize(size);
  size_ = size;
}

void Column::set_null(size_t row) {
  if (nulls_.empty()) nulls_.resize(size_);
  nulls_[row] = 1;
  dispatch(type_.layout(), [&]<class T>() { values<T>()[row] = T{}; });
}

Text Column::copy_text(std::string_view bytes) {
  if (bytes.size() <= Text::kInlineBytes) return Text(bytes);
  char* copy = allocate_text(bytes.size());
  std::memcpy(copy, bytes.data(), bytes.size());
  return Text({copy, bytes.size()});
}

char* Column::allocate_text(size_t bytes) {
  if (bytes > free_text_.size()) {
    // Buffers double, so that a column of one row stays small and a long one has few.
    constexpr size_t kLargestBuffer = size_t{1} << 20;
    const size_t size = std::max(bytes, next_text_bytes_);
    next_text_bytes_ = std::min(kLargestBuffer, std::max(size * 2, size_ * 8));
    auto buffer = std::make_shared_for_overwrite<char[]>(size);
    free_text_ = {buffer.get(), size};
    text_buffers_.push_back({std::move(buffer), size});
  }
  char* start = free_text_.data();
  free_text_ = free_text_.subspan(bytes);
  return start;
}

void Column::keep(std::shared_ptr<const void> buffer, size_t bytes) {
  // Only recent buffers are searched: a repeat costs a pointer, a full search quadratic time.
  constexpr size_t kRecent = 32;
  const auto recent = std::span(text_buffers_).last(std::min(kRecent, text_buffers_.size()));
  if (std::ranges::find(recent, buffer, &TextBuffer::owner) == recent.end()) {
    text_buffers_.push_back({std::move(buffer), bytes});
  }
}

void Column::keep_text_of(const Column& other) {
  for (const TextBuffer& buffer : other.text_buffers_) keep(buffer.owner, buffer.bytes);
}

Value Column::get(size_t row) const {
  if (is_null(row)) return Value::null(type_);
  return dispatch(type_.layout(), [&]<class T>() -> Value {
    if constexpr (std::is_same_v<T, Text>) {
      return {type_, std::string(values<Text>()[row].view())};
    } else {
      return {type_, values<T>()[row]};
    }
  });
}

void Column::set(size_t row, const Value& value) {
  if (value.is_null()) {
    set_null(row);
    return;
  }
  if (!nulls_.empty()) nulls_[row] = 0;
  dispatch(type_.layout(), [&]<class T>() {
    if constexpr (std::is_same_v<T, Text>) {
      values<Text>()[row] = copy_text(value.as<std::string>());
    } else {
      values<T>()[row] = value.as<T>();
    }
  });
}

size_t Column::bytes() const {
  size_t total = sizeof(Column) + capacity_ * width_of(type_.layout()) + nulls_.capacity();
  for (const TextBuffer& buffer : text_buffers_) total += buffer.bytes;
  return total;
}

Column gather(const Column& from, std::span<const RowIndex> rows) {
  Column result(from.type(), rows.size());
  result.keep_text_of(from);
  dispatch(from.type().layout(), [&]<class T>() {
    const T* in = from.values<T>();
    T* out = result.values<T>();
    const uint8_t* nulls = from.nulls();
    for (size_t i = 0; i < rows.size(); ++i) {
      const RowIndex row = rows[i];
      if (row == kNoRow || (nulls && nulls[row])) {
        result.set_null(i);
      } else {
        out[i] = in[row];
      }
    }
  });
  return result;
}

void scatter(const Column& from, std::span<const RowIndex> rows, Column& to) {
  to.keep_text_of(from);
  dispatch(from.type().layout(), [&]<class T>() {
    for (size_t i = 0; i < rows.size(); ++i) to.values<T>()[rows[i]] = from.values<T>()[i];
  });
  if (!from.nulls()) return;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (from.is_null(i)) to.set_null(rows[i]);
  }
}

void append(const Column& from, size_t first, size_t count, Column& to) {
  const size_t start = to.size();
  to.resize(start + count);
  to.keep_text_of(from);
  dispatch(from.type().layout(),
           [&]<class T>() { std::copy_n(from.values<T>() + first, count, to.values<T>() + start); });
  if (!from.nulls()) return;
  for (size_t i = 0; i < count; ++i) {
    if (from.is_null(first + i)) to.set_null(start + i);
  }
}

}  // namespace weir
