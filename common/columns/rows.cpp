#include "common/columns/rows.h"

#include <numeric>

namespace weir {

Rows Rows::empty(std::span<const Type> types) { return from_values(types, {}); }

Rows Rows::from_values(std::span<const Type> types, const std::vector<std::vector<Value>>& rows) {
  Rows result{.count = rows.size()};
  for (size_t c = 0; c < types.size(); ++c) {
    Column column(types[c], rows.size());
    for (size_t row = 0; row < rows.size(); ++row) column.set(row, rows[row][c]);
    result.columns.push_back(share(std::move(column)));
  }
  return result;
}

Rows Rows::gather(std::span<const RowIndex> rows) const {
  Rows result{.count = rows.size()};
  for (const ColumnPtr& column : columns) result.columns.push_back(share(weir::gather(*column, rows)));
  return result;
}

Rows Rows::slice(size_t first, size_t size) const {
  if (first == 0 && size == count) return *this;
  Rows result{.count = size};
  for (const ColumnPtr& column : columns) {
    Column part(column->type(), 0);
    append(*column, first, size, part);
    result.columns.push_back(share(std::move(part)));
  }
  return result;
}

Rows Rows::pick_columns(std::span<const size_t> indexes) const {
  Rows result{.count = count};
  for (const size_t index : indexes) result.columns.push_back(columns[index]);
  return result;
}

Rows Rows::detached(double least_share) const {
  Rows result = *this;
  for (ColumnPtr& column : result.columns) {
    const auto held = static_cast<double>(column->text_buffer_bytes());
    if (held == 0 || static_cast<double>(column->long_text_bytes()) >= least_share * held) continue;
    Column copy(column->type(), 0);
    append(*column, 0, column->size(), copy);
    copy.copy_all_text();
    column = share(std::move(copy));
  }
  return result;
}

size_t Rows::bytes() const {
  size_t total = 0;
  for (const ColumnPtr& column : columns) total += column->bytes();
  return total;
}

size_t Rows::own_bytes() const {
  size_t total = 0;
  for (const ColumnPtr& column : columns) {
    total += count * width_of(column->type().layout());
    if (column->text_buffer_bytes() > 0) total += column->long_text_bytes();
  }
  return total;
}

Rows concatenate(std::span<const Rows> parts) {
  if (parts.size() == 1) return parts[0];
  Rows result;
  for (const Rows& part : parts) result.count += part.count;
  for (size_t c = 0; c < parts[0].columns.size(); ++c) {
    Column column(parts[0].columns[c]->type(), result.count);
    column.resize(0);
    for (const Rows& part : parts) append(*part.columns[c], 0, part.count, column);
    result.columns.push_back(share(std::move(column)));
  }
  return result;
}

Rows gather(std::span<const Rows> parts, std::span<const RowPlace> places) {
  Rows result{.count = places.size()};
  std::vector<const Column*> columns(parts.size());
  for (size_t c = 0; c < parts[0].columns.size(); ++c) {
    for (size_t part = 0; part < parts.size(); ++part) columns[part] = parts[part].columns[c].get();
    result.columns.push_back(share(gather(columns, places)));
  }
  return result;
}

Rows side_by_side(Rows left, const Rows& right) {
  WEIR_ASSERT(left.count == right.count);
  left.columns.insert(left.columns.end(), right.columns.begin(), right.columns.end());
  return left;
}

Selection row_range(size_t first, size_t count) {
  Selection rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

}  // namespace weir
