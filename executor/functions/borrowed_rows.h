#pragma once

#include <span>

#include "common/columns/rows.h"

namespace weir {

// A call's arguments as Rows, such as Keys takes. The caller keeps the columns alive; they may be longer.
inline Rows borrow_rows(std::span<const Column* const> columns, size_t count) {
  Rows rows{.count = count};
  for (const Column* column : columns) rows.columns.emplace_back(ColumnPtr(), column);
  return rows;
}

}  // namespace weir
