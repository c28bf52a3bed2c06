#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "executor/state/keys.h"

// Turns the bytes of Keys back into values. Unless a key is exact it does not say how its value was spelt, so
// the result is only equal to that value: 1.5 for 1.50, and 30 days for 1 month.
namespace weir {

// Takes one column's part off the front of `key`, and sets a row of `to`, which has that column's type.
void decode_key_part(std::string_view& key, const KeyColumn& part, Column& to, size_t row);

// A row for each key, with a column for each part of the layout. `types` are those of the parts.
Rows decode_keys(std::span<const std::string_view> keys, std::span<const Type> types,
                 const KeyLayout& layout);

}  // namespace weir
