#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/columns/rows.h"
#include "common/encoding/value_bytes.h"

namespace weir {

// Makes Rows a value at a time, from left to right. There is at least one column.
class RowBuilder {
 public:
  struct Cell {
    Column& column;
    size_t row;
  };

  explicit RowBuilder(std::vector<Type> types);

  // Each value has its column's layout. Any integer will do for an int64_t, a string_view for a Text,
  // and ValueBytes for all. An empty optional is a NULL.
  template <class... Values>
  void add(const Values&... values) {
    (put(values), ...);
  }
  void add_null_row();
  // For the caller to set.
  Cell next_cell() {
    if (rows_ == columns_[0].size()) grow();
    const Cell cell{columns_[next_column_], rows_};
    if (++next_column_ == columns_.size()) {
      next_column_ = 0;
      ++rows_;
    }
    return cell;
  }

  size_t size() const { return rows_; }
  // Whether the rows are so many, or so large, that they should be taken.
  bool is_full() const { return rows_ >= kFullRows || text_bytes_ >= kFullBytes; }
  // The rows so far. The builder starts afresh.
  Rows take();

 private:
  static constexpr size_t kFullRows = 8192;
  static constexpr size_t kFullBytes = size_t{1} << 20;

  template <class T>
  void put(const std::optional<T>& value) {
    value ? put(*value) : put(std::nullopt);
  }
  template <class T>
  void put(const T& value) {
    const auto [column, row] = next_cell();
    if constexpr (std::is_same_v<T, std::nullopt_t>) {
      column.set_null(row);
    } else if constexpr (std::is_same_v<T, ValueBytes>) {
      text_bytes_ += value.bytes.size();
      value.store(column, row);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      text_bytes_ += std::string_view(value).size();
      column.values<Text>()[row] = column.copy_text(value);
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      column.values<int64_t>()[row] = static_cast<int64_t>(value);
    } else {
      column.values<T>()[row] = value;
    }
  }
  void grow();

  std::vector<Column> columns_;
  size_t rows_ = 0;
  size_t next_column_ = 0;
  size_t text_bytes_ = 0;
};

// Reads the values of one row from left to right.
class RowReader {
 public:
  RowReader(const Rows& rows, size_t row, size_t first_column = 0)
      : columns_(std::span(rows.columns).subspan(first_column)), row_(row) {}

  // T is as for RowBuilder::add. A NULL gives zero, or empty text.
  template <class T = int64_t>
  T next() {
    const Column& column = *columns_.front();
    columns_ = columns_.subspan(1);
    if constexpr (std::is_same_v<T, std::string_view>) {
      return column.values<Text>()[row_].view();
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      return static_cast<T>(column.values<int64_t>()[row_]);
    } else {
      return column.values<T>()[row_];
    }
  }
  template <class T = int64_t>
  std::optional<T> next_unless_null() {
    const bool is_null = columns_.front()->is_null(row_);
    const T value = next<T>();
    return is_null ? std::nullopt : std::optional(value);
  }

 private:
  std::span<const ColumnPtr> columns_;
  size_t row_;
};

// Some columns that lie side by side.
Rows columns_of(const Rows& rows, size_t first, size_t count);
inline Rows columns_from(const Rows& rows, size_t first) {
  return columns_of(rows, first, rows.columns.size() - first);
}

}  // namespace weir
