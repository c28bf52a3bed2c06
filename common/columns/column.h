#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/types/scalars.h"
#include "common/types/types.h"
#include "common/types/value.h"

namespace weir {

using RowIndex = uint32_t;
using Selection = std::vector<RowIndex>;

// In a selection, asks `gather` for a NULL.
inline constexpr RowIndex kNoRow = UINT32_MAX;

// Values of one type, side by side. Its maker fills it; once shared as a ColumnPtr it never changes.
// A NULL's slot holds zero bytes, so that a kernel may compute on it blindly.
class Column {
 public:
  // The values start undefined: the maker sets each one, or makes it NULL.
  Column(Type type, size_t size);
  static Column repeated(const Value& value, size_t size);

  Type type() const { return type_; }
  size_t size() const { return size_; }
  // New values are undefined and not NULL. Growing a little at a time takes amortised constant time.
  void resize(size_t size);

  template <class T>
  const T* values() const {
    return reinterpret_cast<const T*>(values_.get());
  }
  template <class T>
  T* values() {
    return reinterpret_cast<T*>(values_.get());
  }

  // A byte for each row, 1 for NULL; or nullptr, in which case no row is NULL.
  const uint8_t* nulls() const { return nulls_.empty() ? nullptr : nulls_.data(); }
  bool is_null(size_t row) const { return !nulls_.empty() && nulls_[row] != 0; }
  void set_null(size_t row);

  // Long text must be held by the column: copied into it, built in it, or in a buffer that it keeps.
  Text copy_text(std::string_view bytes) {
    return Text(bytes.size() <= Text::kInlineBytes ? bytes : hold(bytes));
  }
  char* allocate_text(size_t bytes);
  // Copies the long text of all its values into one buffer of its own, and lets go of any others.
  void copy_all_text();
  void keep(std::shared_ptr<const void> buffer, size_t bytes);
  void keep_text_of(const Column& other);

  // For single values, off the hot path.
  Value get(size_t row) const;
  void set(size_t row, const Value& value);

  // The column's memory, counting shared buffers in full.
  size_t bytes() const;
  size_t text_buffer_bytes() const;
  // The total size of the texts that are too long to be held inline.
  size_t long_text_bytes() const;

 private:
  struct TextBuffer {
    std::shared_ptr<const void> owner;
    size_t bytes;
  };

  std::string_view hold(std::string_view bytes);

  Type type_;
  size_t size_;
  size_t capacity_;
  std::unique_ptr<std::byte[]> values_;
  std::vector<uint8_t> nulls_;
  std::vector<TextBuffer> text_buffers_;
  std::span<char> free_text_;
  size_t next_text_bytes_ = 0;
};

using ColumnPtr = std::shared_ptr<const Column>;

inline ColumnPtr share(Column&& column) { return std::make_shared<const Column>(std::move(column)); }

// The given rows of a column, with a NULL for each kNoRow. Text is shared, not copied.
Column gather(const Column& from, std::span<const RowIndex> rows);
// A row of one of several parts.
struct RowPlace {
  uint32_t part = 0;
  RowIndex row = 0;
};
// Gathers from several columns. Text is shared if they are few, and otherwise copied, since the result would
// keep all their buffers alive.
Column gather(std::span<const Column* const> parts, std::span<const RowPlace> places);
// Row i of `from` goes to row rows[i] of `to`.
void scatter(const Column& from, std::span<const RowIndex> rows, Column& to);
void append(const Column& from, size_t first, size_t count, Column& to);

}  // namespace weir
