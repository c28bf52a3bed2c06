#pragma once

#include <span>
#include <vector>

#include "common/columns/column.h"
#include "common/error.h"

namespace weir {

// Some rows, as columns of `count` values each. There may be rows and no columns.
struct Rows {
  static Rows empty(std::span<const Type> types);
  static Rows from_values(std::span<const Type> types, const std::vector<std::vector<Value>>& rows);

  Rows gather(std::span<const RowIndex> rows) const;
  Rows slice(size_t first, size_t size) const;
  Rows pick_columns(std::span<const size_t> indexes) const;
  // A copy that keeps no much larger buffer alive. A column's text is copied if it fills less than
  // `least_share` of the buffers that it holds.
  Rows detached(double least_share = 0.9) const;
  size_t bytes() const;
  // The size that a detached copy would have. Slower than `bytes`, since it measures each text.
  size_t own_bytes() const;

  std::vector<ColumnPtr> columns;
  size_t count = 0;
};

// `parts` must not be empty, and must all have the same types.
Rows concatenate(std::span<const Rows> parts);
Rows gather(std::span<const Rows> parts, std::span<const RowPlace> places);
Rows side_by_side(Rows left, const Rows& right);

// The selection first, first + 1, ..., first + count - 1.
Selection row_range(size_t first, size_t count);

// A row for which a value could not be computed. The value is left NULL.
struct RowError {
  RowIndex row;
  SqlError error;
};

using RowErrors = std::vector<RowError>;

}  // namespace weir
