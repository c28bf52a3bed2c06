#pragma once

#include <string>
#include <string_view>

#include "common/columns/column.h"
#include "common/types/value.h"

// Values to and from PostgreSQL's binary form, for parameters, results and COPY.
namespace weir {

// Sets a row of `column`, holding the value to the type's range, length and scale. Throws if it is malformed.
void decode_binary_into(std::string_view bytes, Column& column, size_t row);
Value decode_binary(std::string_view bytes, Type type);

// Appends a value, which is not NULL, to `out`, without its length.
void encode_binary(const Column& column, size_t row, std::string& out);

}  // namespace weir
