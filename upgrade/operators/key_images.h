#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "common/columns/rows.h"

namespace weir::format1 {

// The values from which Weir 0.1 made these hash keys, whose parts were all ascending. Unless the keys were
// `exact`, each value is only equal to the original: 1.00 comes back as 1.
Rows decode_keys(std::span<const std::string_view> keys, const std::vector<Type>& types, bool exact = false);
// Sets a row of `to` from the first part of a key that may have more. That part is not exact.
void decode_first_part(std::string_view key, bool descending, Column& to, size_t row);

}  // namespace weir::format1
