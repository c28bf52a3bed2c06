#include "common/types/decimal.h"

#include <algorithm>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>

#include "common/error.h"
#include "common/types/constrain.h"

namespace weir {
namespace {

constexpr int kMaxDigits = Decimal::kMaxDigits;

// Holds any intermediate result: the longest is a dividend of 38 digits, shifted by 76.
using Wide = boost::multiprecision::int512_t;

Int128 magnitude(Int128 value) { return value < 0 ? -value : value; }

// The unscaled value at a scale no less than its own.
Wide widen(const Decimal& value, int scale) {
  Wide wide = value.unscaled();
  for (int shift = scale - value.scale(); shift > 0; shift -= kMaxDigits) {
    wide *= Wide(kPowersOfTen[std::min(shift, kMaxDigits)]);
  }
  return wide;
}

// Whether the value keeps within 38 digits at a scale no less than its own.
bool fits_at(const Decimal& value, int scale) {
  const int shift = scale - value.scale();
  return shift <= kMaxDigits && magnitude(value.unscaled()) < kPowersOfTen[kMaxDigits - shift];
}

Int128 unscaled_at(const Decimal& value, int scale) {
  return value.unscaled() * kPowersOfTen[scale - value.scale()];
}

// numerator / denominator as an unscaled value, rounded once, at the greatest scale that holds it.
Decimal narrow(const Wide& numerator, const Wide& denominator, int scale) {
  const bool negative = (numerator < 0) != (denominator < 0);
  const Wide limit = kPowersOfTen[kMaxDigits];
  for (Wide divisor = abs(denominator); scale >= 0; --scale, divisor *= 10) {
    const Wide quotient = (abs(numerator) + divisor / 2) / divisor;
    if (scale > kMaxDigits || quotient >= limit) continue;
    const auto unscaled = static_cast<Int128>(quotient);
    return {negative ? -unscaled : unscaled, scale};
  }
  throw_numeric_overflow();
}

Int128 divide_rounding(Int128 dividend, Int128 divisor, Rounding rounding) {
  const Int128 quotient = fits_int64(dividend) && fits_int64(divisor) && divisor > 0
                              ? static_cast<int64_t>(dividend) / static_cast<int64_t>(divisor)
                              : dividend / divisor;
  const Int128 rest = magnitude(dividend - quotient * divisor);
  const int sign = (dividend < 0) != (divisor < 0) ? -1 : 1;
  switch (rounding) {
    case Rounding::HalfAwayFromZero: return rest >= magnitude(divisor) - rest ? quotient + sign : quotient;
    case Rounding::Floor: return rest != 0 && sign < 0 ? quotient - 1 : quotient;
    case Rounding::Ceiling: return rest != 0 && sign > 0 ? quotient + 1 : quotient;
    case Rounding::TowardZero: break;
  }
  return quotient;
}

// PostgreSQL holds numbers in base 10,000, and the scale of its quotients shows it.
struct LeadingGroup {
  int weight;
  Int128 value;
};

LeadingGroup leading_group(const Decimal& number) {
  if (number.unscaled() == 0) return {0, 0};
  const int weight = (digit_count(number.unscaled()) - 1 - number.scale()) >> 2;
  const int shift = 4 * weight + number.scale();
  const Int128 digits = magnitude(number.unscaled());
  return {weight, shift >= 0 ? digits / kPowersOfTen[shift] : digits * kPowersOfTen[-shift]};
}

int quotient_scale(const Decimal& a, const Decimal& b) {
  constexpr int kLeastSignificantDigits = 16;
  const LeadingGroup dividend = leading_group(a);
  const LeadingGroup divisor = leading_group(b);
  const int weight = dividend.weight - divisor.weight - static_cast<int>(dividend.value <= divisor.value);
  return std::min(std::max({kLeastSignificantDigits - 4 * weight, a.scale(), b.scale()}), kMaxDigits);
}

void check_divisor(const Decimal& divisor) {
  if (divisor.unscaled() == 0) throw_zero_divisor();
}

}  // namespace

void throw_numeric_overflow() {
  throw SqlError(sqlstate::kOutOfRange, "value overflows numeric format")
      .with_detail("A numeric value has at most 38 digits.");
}

int digit_count(Int128 value) {
  const auto high = static_cast<uint64_t>(magnitude(value) >> 64);
  const auto bits = static_cast<int>(high != 0 ? 64 + std::bit_width(high)
                                               : std::bit_width(static_cast<uint64_t>(magnitude(value))));
  // The fraction is just below log10(2), so this is the count or one less.
  const int digits = bits * 1233 / 4096;
  return digits + static_cast<int>(magnitude(value) >= kPowersOfTen[digits]);
}

int compare(const Decimal& a, const Decimal& b) {
  const int scale = std::max(a.scale(), b.scale());
  constexpr int kNarrowDigits = 18;
  if (detail::both_narrow(a, b) && std::abs(a.scale() - b.scale()) <= kNarrowDigits) {
    const auto scaled = [scale](const Decimal& value) {
      return Int128{static_cast<int64_t>(value.unscaled())} *
             static_cast<int64_t>(kPowersOfTen[scale - value.scale()]);
    };
    return compare(scaled(a) > scaled(b), scaled(a) < scaled(b));
  }
  // One of the two is at that scale already, so one that outgrows 38 digits is further from zero.
  if (!fits_at(a, scale)) return a.unscaled() < 0 ? -1 : 1;
  if (!fits_at(b, scale)) return b.unscaled() < 0 ? 1 : -1;
  const Int128 left = unscaled_at(a, scale);
  const Int128 right = unscaled_at(b, scale);
  return compare(left > right, left < right);
}

Decimal detail::add_wide(const Decimal& a, const Decimal& b) {
  const int scale = std::max(a.scale(), b.scale());
  // 128 bits will do if both values leave a digit to spare for the carry.
  if (fits_at(a, scale + 1) && fits_at(b, scale + 1)) {
    return {unscaled_at(a, scale) + unscaled_at(b, scale), scale};
  }
  return narrow(widen(a, scale) + widen(b, scale), 1, scale);
}

Decimal detail::multiply_wide(const Decimal& a, const Decimal& b) {
  const int scale = a.scale() + b.scale();
  if (scale <= kMaxDigits && digit_count(a.unscaled()) + digit_count(b.unscaled()) <= kMaxDigits) {
    return {a.unscaled() * b.unscaled(), scale};
  }
  return narrow(Wide(a.unscaled()) * Wide(b.unscaled()), 1, scale);
}

Decimal divide(const Decimal& a, const Decimal& b) {
  check_divisor(b);
  const int scale = quotient_scale(a, b);
  const int dividend_scale = scale + b.scale();
  if (!fits_at(a, dividend_scale)) return narrow(widen(a, dividend_scale), b.unscaled(), scale);
  return {divide_rounding(unscaled_at(a, dividend_scale), b.unscaled(), Rounding::HalfAwayFromZero), scale};
}

Decimal modulo(const Decimal& a, const Decimal& b) {
  check_divisor(b);
  const int scale = std::max(a.scale(), b.scale());
  if (fits_at(a, scale) && fits_at(b, scale)) return {unscaled_at(a, scale) % unscaled_at(b, scale), scale};
  return narrow(widen(a, scale) % widen(b, scale), 1, scale);
}

Decimal rescale(const Decimal& value, int scale, Rounding rounding) {
  scale = std::clamp(scale, -kMaxDigits - 1, kMaxDigits);
  if (scale >= value.scale()) {
    while (!fits_at(value, scale)) --scale;
    return {unscaled_at(value, scale), scale};
  }
  // Digits beyond the 38 that can be divided off matter only in whether they are all zeros.
  const int dropped = value.scale() - scale;
  const Int128 digits = dropped <= kMaxDigits ? value.unscaled() : compare(value, Decimal{0, 0});
  const Int128 kept = divide_rounding(digits, kPowersOfTen[std::min(dropped, kMaxDigits)], rounding);
  if (scale >= 0 || kept == 0) return {kept, std::max(scale, 0)};
  if (digit_count(kept) - scale > kMaxDigits) throw_numeric_overflow();
  return {kept * kPowersOfTen[-scale], 0};
}

Decimal trim_scale(const Decimal& value) {
  Int128 unscaled = value.unscaled();
  int scale = value.scale();
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  return {unscaled, scale};
}

Decimal fit_decimal(const Decimal& value, int precision, int scale) {
  const Decimal rounded = value.scale() == scale ? value : rescale(value, scale);
  const int digits = std::clamp(precision - scale + rounded.scale(), 0, kMaxDigits);
  if (magnitude(rounded.unscaled()) < kPowersOfTen[digits]) return rounded;
  throw SqlError(sqlstate::kOutOfRange, "numeric field overflow")
      .with_detail(
          fmt::format("A field with precision {}, scale {} must round to an absolute value less than {}.",
                      precision, scale, precision == scale ? "1" : fmt::format("10^{}", precision - scale)));
}

int64_t decimal_to_int(const Decimal& value) {
  const Int128 whole = rescale(value, 0).unscaled();
  if (!fits_int64(whole)) throw_out_of_range(TypeId::BigInt);
  return static_cast<int64_t>(whole);
}

}  // namespace weir
