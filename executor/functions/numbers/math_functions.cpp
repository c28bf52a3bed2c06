// Mathematical functions of DOUBLE PRECISION. Those of NUMERIC are in numeric_functions.cpp.

#include <algorithm>
#include <numbers>
#include <random>

#include "common/types/constrain.h"
#include "executor/functions/numbers/arithmetic.h"
#include "executor/functions/registry.h"

namespace weir {
namespace {

using namespace type_ids;

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

// As in PostgreSQL, integers are taken as doubles. Left to implicit casts they would become NUMERIC.
void add_also_for_integers(Registry& registry, std::string_view name, double (*function)(double),
                           bool can_fail) {
  registry.add(name, {kDouble}, kDouble, function).can_fail = can_fail;
  const auto of_integer = [function](int64_t x) { return function(static_cast<double>(x)); };
  registry.add(name, {kBigInt}, kDouble, of_integer).can_fail = can_fail;
}

// Taking 15 digits first, as a cast to NUMERIC does, makes trunc(0.29, 2) 0.29 although the double is less.
template <Rounding kRounding>
double round_to_digits(double x, int64_t digits) {
  const double unit = std::pow(10, std::min<int64_t>(std::abs(digits), 308));
  const double shifted = digits < 0 ? x / unit : x * unit;
  if (!(std::fabs(shifted) < 1e15)) return x;
  const double whole = decimal_to_double(rescale(decimal_from_double(shifted), 0, kRounding));
  return checked_float(digits < 0 ? whole * unit : whole / unit, false, true);
}

void add_rounding(Registry& registry) {
  add_also_for_integers(registry, "ceil", std::ceil, false);
  add_also_for_integers(registry, "floor", std::floor, false);
  add_also_for_integers(registry, "round", std::rint, false);
  add_also_for_integers(registry, "trunc", std::trunc, false);
  add_also_for_integers(registry, "sign", [](double x) -> double { return compare(x > 0, x < 0); }, false);
  registry.add("round", {kDouble, kInteger}, kDouble, round_to_digits<Rounding::HalfAwayFromZero>);
  registry.add("trunc", {kDouble, kInteger}, kDouble, round_to_digits<Rounding::TowardZero>);
}

double square_root(double x) {
  check_root(x);
  return std::sqrt(x);
}

double exponential(double x) { return checked_float(std::exp(x), std::isinf(x), std::isinf(x)); }

template <double (*kLogarithm)(double)>
double logarithm(double x) {
  check_logarithm(x);
  return kLogarithm(x);
}

double power(double base, double exponent) {
  if (!std::isnan(exponent)) check_power(base, exponent, std::floor(exponent) == exponent);
  const bool infinite = std::isinf(base) || std::isinf(exponent);
  return checked_float(std::pow(base, exponent), infinite, infinite || base == 0);
}

void add_powers(Registry& registry) {
  add_also_for_integers(registry, "sqrt", square_root, true);
  add_also_for_integers(registry, "exp", exponential, true);
  add_also_for_integers(registry, "ln", logarithm<std::log>, true);
  add_also_for_integers(registry, "log", logarithm<std::log10>, true);
  add_also_for_integers(registry, "log10", logarithm<std::log10>, true);
  registry.add("cbrt", {kDouble}, kDouble, [](double x) noexcept { return std::cbrt(x); });
  registry.add("power", {kDouble, kDouble}, kDouble, power);
  registry.add("power", {kBigInt, kBigInt}, kDouble, [](int64_t base, int64_t exponent) {
    return power(static_cast<double>(base), static_cast<double>(exponent));
  });
}

void add_trigonometry(Registry& registry) {
  using Function = double (*)(double);
  const auto add_total = [&](std::string_view name, Function function) {
    registry.add(name, {kDouble}, kDouble, function).can_fail = false;
  };
  // The C library answers NaN outside a function's domain.
  const auto add_partial = [&](std::string_view name, Function function) {
    registry.add(name, {kDouble}, kDouble, [function](double x) {
      const double result = function(x);
      if (std::isnan(result) && !std::isnan(x))
        throw SqlError(sqlstate::kOutOfRange, "input is out of range");
      return result;
    });
  };
  add_partial("sin", std::sin);
  add_partial("cos", std::cos);
  add_partial("tan", std::tan);
  add_partial("cot", [](double x) { return 1 / std::tan(x); });
  add_partial("asin", std::asin);
  add_partial("acos", std::acos);
  add_total("atan", std::atan);
  add_total("sinh", std::sinh);
  add_total("cosh", std::cosh);
  add_total("tanh", std::tanh);
  add_total("asinh", std::asinh);
  add_partial("acosh", std::acosh);
  add_partial("atanh", std::atanh);
  registry.add("atan2", {kDouble, kDouble}, kDouble,
               [](double y, double x) noexcept { return std::atan2(y, x); });
  registry.add("pi", {}, kDouble, []() noexcept { return std::numbers::pi; });
  registry.add("degrees", {kDouble}, kDouble,
               [](double x) { return checked_float(x / kRadiansPerDegree, std::isinf(x), true); });
  registry.add("radians", {kDouble}, kDouble,
               [](double x) { return checked_float(x * kRadiansPerDegree, true, x == 0); });
}

int64_t width_bucket(double x, double low, double high, int64_t count) {
  check_buckets(count, low == high);
  if (std::isnan(x) || std::isnan(low) || std::isnan(high)) {
    throw SqlError(sqlstate::kInvalidWidthBucket, "operand, lower bound, and upper bound cannot be NaN");
  }
  if (std::isinf(low) || std::isinf(high)) {
    throw SqlError(sqlstate::kInvalidWidthBucket, "lower and upper bounds must be finite");
  }
  if (low > high) return width_bucket(-x, -low, -high, count);
  if (x < low) return 0;
  if (x >= high) return constrain(count + 1, kInteger);
  // Multiplying first keeps whole numbers on their boundaries. Wide bounds are scaled down so that it can.
  const double scale = high - low > 0x1p900 ? 0x1p-64 : 1;
  const double position =
      static_cast<double>(count) * (x * scale - low * scale) / (high * scale - low * scale);
  return std::min(static_cast<int64_t>(position) + 1, count);
}

struct Random {
  double operator()(RowContext& context) noexcept {
    if (!generator) generator.emplace(context.random_seed);
    return static_cast<double>((*generator)() >> 11) * 0x1p-53;
  }

  std::optional<std::mt19937_64> generator;
};

}  // namespace

void check_root(double x) {
  if (x < 0) throw SqlError(sqlstate::kInvalidPower, "cannot take square root of a negative number");
}

void check_logarithm(double x) {
  if (x == 0) throw SqlError(sqlstate::kInvalidLogarithm, "cannot take logarithm of zero");
  if (x < 0) throw SqlError(sqlstate::kInvalidLogarithm, "cannot take logarithm of a negative number");
}

void check_power(double base, double exponent, bool exponent_is_whole) {
  if (base == 0 && exponent < 0) {
    throw SqlError(sqlstate::kInvalidPower, "zero raised to a negative power is undefined");
  }
  if (base < 0 && !exponent_is_whole) {
    throw SqlError(sqlstate::kInvalidPower,
                   "a negative number raised to a non-integer power yields a complex result");
  }
}

void check_buckets(int64_t count, bool bounds_are_equal) {
  if (count <= 0) throw SqlError(sqlstate::kInvalidWidthBucket, "count must be greater than zero");
  if (bounds_are_equal) throw SqlError(sqlstate::kInvalidWidthBucket, "lower bound cannot equal upper bound");
}

void add_math_functions(Registry& registry) {
  add_rounding(registry);
  add_powers(registry);
  add_trigonometry(registry);
  registry.add("width_bucket", {kDouble, kDouble, kDouble, kInteger}, kInteger, width_bucket);
  registry.add("random", {}, kDouble, Random{}).is_volatile = true;
  add_numeric_functions(registry);
  registry.alias("ceiling", "ceil");
  registry.alias("pow", "power");
  registry.alias("^", "power");
}

}  // namespace weir
