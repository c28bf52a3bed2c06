#pragma once

#include <cstdint>
#include <string_view>

#include "common/types/decimal.h"
#include "common/types/types.h"

// Holds a value to the range, precision or length of its type, or throws PostgreSQL's error.
// A type with no such bound leaves the value as it is.
namespace weir {

// Throws an error such as "integer out of range".
[[noreturn]] void throw_out_of_range(Type type);
[[noreturn]] void throw_zero_divisor();
[[noreturn]] void throw_float_overflow();
[[noreturn]] void throw_float_underflow();

constexpr bool in_range(int64_t value, TypeId type) {
  if (type == TypeId::Integer) return static_cast<int32_t>(value) == value;
  if (Type(type).is_oid()) return static_cast<uint32_t>(value) == value;
  return type != TypeId::SmallInt || static_cast<int16_t>(value) == value;
}

// SMALLINT, INTEGER and OID. Dates and timestamps have their checks in datetime.h.
inline int64_t constrain(int64_t value, Type type) {
  if (!in_range(value, type.id)) throw_out_of_range(type);
  return value;
}

// REAL: rounds to the nearest float.
double constrain(double value, Type type);

// NUMERIC(p, s): rounds to the scale.
inline Decimal constrain(const Decimal& value, Type type) {
  return type.length == 0 ? value : fit_decimal(value, type.length, type.scale);
}

// Any text, BYTEA or JSONB: the limit on one value.
void constrain_size(size_t bytes);

// VARCHAR(n): a prefix of the text. Only spaces are cut off, unless `may_cut`, as in an explicit cast.
std::string_view constrain(std::string_view text, Type type, bool may_cut = false);

}  // namespace weir
