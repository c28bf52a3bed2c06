#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/types/scalars.h"

// NUMERIC arithmetic. Results have PostgreSQL's scales, but are rounded to fewer fractional digits
// where 38 digits would not hold them. An integer part that does not fit is error 22003.
namespace weir {

inline constexpr std::array<Int128, Decimal::kMaxDigits + 1> kPowersOfTen = [] {
  std::array<Int128, Decimal::kMaxDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

[[noreturn]] void throw_numeric_overflow();

inline bool fits_int64(Int128 value) { return static_cast<int64_t>(value) == value; }
// The digits of a value, less its sign. Zero has none.
int digit_count(Int128 value);

namespace detail {
Decimal add_wide(const Decimal& a, const Decimal& b);
Decimal multiply_wide(const Decimal& a, const Decimal& b);
inline bool both_narrow(const Decimal& a, const Decimal& b) {
  return fits_int64(a.unscaled()) && fits_int64(b.unscaled());
}
}  // namespace detail

inline Decimal negate(const Decimal& a) { return {-a.unscaled(), a.scale()}; }

inline Decimal add(const Decimal& a, const Decimal& b) {
  if (a.scale() != b.scale() || !detail::both_narrow(a, b)) return detail::add_wide(a, b);
  return {a.unscaled() + b.unscaled(), a.scale()};
}

inline Decimal subtract(const Decimal& a, const Decimal& b) { return add(a, negate(b)); }

inline Decimal multiply(const Decimal& a, const Decimal& b) {
  const int scale = a.scale() + b.scale();
  if (scale > Decimal::kMaxDigits || !detail::both_narrow(a, b)) return detail::multiply_wide(a, b);
  // At most 2^126, which has 38 digits.
  return {Int128{static_cast<int64_t>(a.unscaled())} * static_cast<int64_t>(b.unscaled()), scale};
}

// A zero divisor is error 22012.
Decimal divide(const Decimal& a, const Decimal& b);
Decimal modulo(const Decimal& a, const Decimal& b);

enum class Rounding : uint8_t { HalfAwayFromZero, TowardZero, Floor, Ceiling };

// The value with `scale` fractional digits. A negative scale rounds to tens, hundreds and so on.
Decimal rescale(const Decimal& value, int scale, Rounding rounding = Rounding::HalfAwayFromZero);
// Drops trailing fractional zeros, so that equal values come out identical.
Decimal trim_scale(const Decimal& value);
// The value as a NUMERIC(precision, scale).
Decimal fit_decimal(const Decimal& value, int precision, int scale);

inline Decimal decimal_from_int(int64_t value) { return {value, 0}; }
// Keeps `digits` significant digits: PostgreSQL takes 15 of a double and 6 of a REAL. Throws unless finite.
Decimal decimal_from_double(double value, int digits = 15);
// Rounds, and throws if the result is no BIGINT.
int64_t decimal_to_int(const Decimal& value);
// The nearest double.
double decimal_to_double(const Decimal& value);

Decimal parse_decimal(std::string_view text);
void format_decimal(const Decimal& value, std::string& out);

}  // namespace weir
