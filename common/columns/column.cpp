#include "common/columns/column.h"

#include <algorithm>
#include <utility>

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

std::string_view Column::hold(std::string_view bytes) {
  char* copy = allocate_text(bytes.size());
  std::memcpy(copy, bytes.data(), bytes.size());
  return {copy, bytes.size()};
}

void Column::copy_all_text() {
  const std::vector<TextBuffer> sources = std::exchange(text_buffers_, {});
  free_text_ = {};
  next_text_bytes_ = 0;
  const size_t total = long_text_bytes();
  if (total == 0) return;
  char* next = allocate_text(total);
  for (Text& text : std::span(values<Text>(), size_)) {
    if (text.is_inline()) continue;
    const std::string_view bytes = text.view();
    std::memcpy(next, bytes.data(), bytes.size());
    text.move_to(std::exchange(next, next + bytes.size()));
  }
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
  // A search of all the buffers would take quadratic time.
  constexpr size_t kRecent = 32;
  const auto recent = std::span(text_buffers_).last(std::min(kRecent, text_buffers_.size()));
  if (std::ranges::find(recent, buffer, &TextBuffer::owner) != recent.end()) return;
  text_buffers_.push_back({std::move(buffer), bytes});
  if (text_buffers_.size() <= kRecent || text_buffers_.size() < text_buffers_.capacity()) return;
  // Repeats would multiply each time that a column is sliced and put together again.
  std::ranges::sort(text_buffers_, {}, &TextBuffer::owner);
  text_buffers_.erase(std::ranges::unique(text_buffers_, {}, &TextBuffer::owner).begin(),
                      text_buffers_.end());
  text_buffers_.reserve(2 * text_buffers_.size());
}

void Column::keep_text_of(const Column& other) {
  if (text_buffers_.empty()) {
    text_buffers_ = other.text_buffers_;
    return;
  }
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
  return sizeof(Column) + capacity_ * width_of(type_.layout()) + nulls_.capacity() + text_buffer_bytes();
}

size_t Column::text_buffer_bytes() const {
  size_t total = 0;
  for (const TextBuffer& buffer : text_buffers_) total += buffer.bytes;
  return total;
}

size_t Column::long_text_bytes() const {
  size_t total = 0;
  for (const Text& text : std::span(values<Text>(), size_)) total += text.size() * size_t{!text.is_inline()};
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

Column gather(std::span<const Column* const> parts, std::span<const RowPlace> places) {
  constexpr size_t kFewParts = 8;
  Column result(parts[0]->type(), places.size());
  std::vector<const void*> sources(parts.size());
  bool has_nulls = false;
  for (size_t part = 0; part < parts.size(); ++part) {
    sources[part] = parts[part]->values<std::byte>();
    has_nulls |= parts[part]->nulls() != nullptr;
    if (parts.size() <= kFewParts) result.keep_text_of(*parts[part]);
  }
  dispatch(result.type().layout(), [&]<class T>() {
    T* out = result.values<T>();
    const void* const* in = sources.data();
    for (const auto [part, row] : places) *out++ = static_cast<const T*>(in[part])[row];
  });
  for (size_t i = 0; has_nulls && i < places.size(); ++i) {
    if (parts[places[i].part]->is_null(places[i].row)) result.set_null(i);
  }
  if (parts.size() > kFewParts && result.type().layout() == Layout::Text) result.copy_all_text();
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
