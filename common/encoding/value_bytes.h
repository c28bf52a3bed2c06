#pragma once

#include <optional>
#include <string_view>

#include "common/columns/column.h"

namespace weir {

// A value of any type, so that a state which only hands values back need not be a template.
// Identical values have the same bytes.
struct ValueBytes {
  void store(Column& column, size_t row) const;

  std::string_view bytes;
};

// The bytes of a row's value, or none for a NULL.
std::optional<ValueBytes> bytes_at(const Column& column, size_t row);

}  // namespace weir
