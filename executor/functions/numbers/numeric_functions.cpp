// Mathematical functions of NUMERIC. Roots, powers and logarithms are worked out to 50 digits, and given
// the scale that PostgreSQL 15 chooses.

#include <algorithm>
#include <boost/multiprecision/cpp_dec_float.hpp>

#include "common/time/datetime.h"
#include "common/types/constrain.h"
#include "executor/functions/numbers/arithmetic.h"
#include "executor/functions/registry.h"

namespace weir {
namespace {

using namespace type_ids;

using Precise =
    boost::multiprecision::number<boost::multiprecision::cpp_dec_float<50>, boost::multiprecision::et_off>;

constexpr int kSignificantDigits = 16;
// A number beyond 10 to this power is far too large to hold, or rounds to zero.
constexpr double kFarMagnitude = 100;

Precise precise(const Decimal& x) {
  std::string text;
  format_decimal(x, text);
  return Precise(text);
}

Decimal rounded(const Precise& x, int wanted_scale) {
  const Precise limit(kPowersOfTen[Decimal::kMaxDigits]);
  for (int scale = std::clamp(wanted_scale, 0, Decimal::kMaxDigits); scale >= 0; --scale) {
    const Precise unscaled = round(x * Precise(kPowersOfTen[scale]));
    if (abs(unscaled) < limit) return {static_cast<Int128>(unscaled), scale};
  }
  throw_numeric_overflow();
}

// The power of ten of the leading digit.
int magnitude(const Decimal& x) { return x.unscaled() == 0 ? 0 : digit_count(x.unscaled()) - 1 - x.scale(); }

int magnitude_of_logarithm(const Decimal& x) {
  const double value = decimal_to_double(x);
  if (value >= 0.9 && value <= 1.1) return magnitude(subtract(x, decimal_from_int(1)));
  return static_cast<int>(std::log10(std::fabs(std::log(value))));
}

Decimal numeric_square_root(const Decimal& x) {
  check_root(decimal_to_double(x));
  // PostgreSQL estimates the root's size from the number of base-10,000 digits.
  const auto root_magnitude = static_cast<int>(2 * floor_div(magnitude(x), 4) + 1);
  return rounded(sqrt(precise(x)), std::max(kSignificantDigits - root_magnitude, x.scale()));
}

Decimal numeric_exponential(const Decimal& x) {
  const double result_magnitude = decimal_to_double(x) / std::log(10);
  if (result_magnitude > kFarMagnitude) throw_numeric_overflow();
  if (result_magnitude < -kFarMagnitude) return {0, Decimal::kMaxDigits};
  return rounded(exp(precise(x)),
                 std::max(kSignificantDigits - static_cast<int>(result_magnitude), x.scale()));
}

Decimal natural_logarithm(const Decimal& x) {
  check_logarithm(decimal_to_double(x));
  return rounded(log(precise(x)), std::max(kSignificantDigits - magnitude_of_logarithm(x), x.scale()));
}

Decimal numeric_logarithm(const Decimal& base, const Decimal& x) {
  check_logarithm(decimal_to_double(base));
  check_logarithm(decimal_to_double(x));
  if (compare(base, decimal_from_int(1)) == 0) throw_zero_divisor();
  const int scale = kSignificantDigits - magnitude_of_logarithm(x) + magnitude_of_logarithm(base);
  return rounded(log(precise(x)) / log(precise(base)), std::max({scale, base.scale(), x.scale()}));
}

Decimal common_logarithm(const Decimal& x) { return numeric_logarithm(decimal_from_int(10), x); }

Decimal numeric_power(const Decimal& base, const Decimal& exponent) {
  const Decimal trimmed = trim_scale(exponent);
  const bool is_whole = trimmed.scale() == 0;
  check_power(decimal_to_double(base), decimal_to_double(exponent), is_whole);
  const int whole_scale = std::max(kSignificantDigits, base.scale());
  if (base.unscaled() == 0) return rounded(exponent.unscaled() == 0 ? 1 : 0, whole_scale);

  const Precise size = abs(precise(base));
  const Precise logarithm = log(size) * precise(exponent);
  const double result_magnitude = static_cast<double>(logarithm) / std::log(10);
  if (result_magnitude > kFarMagnitude) throw_numeric_overflow();
  const Precise result = result_magnitude < -kFarMagnitude ? 0 : pow(size, precise(exponent));
  if (is_whole)
    return rounded(base.unscaled() < 0 && trimmed.unscaled() % 2 != 0 ? -result : result, whole_scale);
  const int scale = kSignificantDigits - static_cast<int>(std::max(result_magnitude, -kFarMagnitude));
  return rounded(result, std::max({scale, base.scale(), exponent.scale()}));
}

// Taking the remainder off first keeps a rounded quotient from reaching the next whole number.
Decimal whole_quotient(const Decimal& a, const Decimal& b) {
  return rescale(divide(subtract(a, modulo(a, b)), b), 0);
}

int64_t numeric_width_bucket(const Decimal& x, const Decimal& low, const Decimal& high, int64_t count) {
  check_buckets(count, compare(low, high) == 0);
  if (compare(low, high) > 0) return numeric_width_bucket(negate(x), negate(low), negate(high), count);
  if (compare(x, low) < 0) return 0;
  if (compare(x, high) >= 0) return constrain(count + 1, kInteger);
  const Decimal position = multiply(subtract(x, low), decimal_from_int(count));
  return std::min(decimal_to_int(whole_quotient(position, subtract(high, low))) + 1, count);
}

void add_numeric_rounding(Registry& registry) {
  const auto add_to_whole = [&](std::string_view name, Rounding rounding) {
    registry.add(name, {kNumeric}, kNumeric,
                 [rounding](const Decimal& x) noexcept { return rescale(x, 0, rounding); });
  };
  const auto add_to_digits = [&](std::string_view name, Rounding rounding) {
    add_to_whole(name, rounding);
    registry.add(name, {kNumeric, kInteger}, kNumeric, [rounding](const Decimal& x, int64_t digits) {
      constexpr int64_t kMost = Decimal::kMaxDigits;
      return rescale(x, static_cast<int>(std::clamp(digits, -kMost - 1, kMost)), rounding);
    });
  };
  add_to_whole("ceil", Rounding::Ceiling);
  add_to_whole("floor", Rounding::Floor);
  add_to_digits("round", Rounding::HalfAwayFromZero);
  add_to_digits("trunc", Rounding::TowardZero);
  registry.add("sign", {kNumeric}, kNumeric, [](const Decimal& x) noexcept {
    return decimal_from_int(compare(x.unscaled() > 0, x.unscaled() < 0));
  });
}

}  // namespace

void add_numeric_functions(Registry& registry) {
  add_numeric_rounding(registry);
  registry.add("div", {kNumeric, kNumeric}, kNumeric, whole_quotient);
  registry.add("sqrt", {kNumeric}, kNumeric, numeric_square_root);
  registry.add("exp", {kNumeric}, kNumeric, numeric_exponential);
  registry.add("ln", {kNumeric}, kNumeric, natural_logarithm);
  registry.add("log", {kNumeric}, kNumeric, common_logarithm);
  registry.add("log10", {kNumeric}, kNumeric, common_logarithm);
  registry.add("log", {kNumeric, kNumeric}, kNumeric, numeric_logarithm);
  registry.add("power", {kNumeric, kNumeric}, kNumeric, numeric_power);
  registry.add("width_bucket", {kNumeric, kNumeric, kNumeric, kInteger}, kInteger, numeric_width_bucket);
}

}  // namespace weir
