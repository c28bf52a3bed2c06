#pragma once

#include <cmath>
#include <cstdint>

#include "common/types/constrain.h"

// The errors that operators and functions on numbers share.
namespace weir {

// Throws overflow for an infinite result, or underflow for a zero, unless the arguments explain it.
inline double checked_float(double result, bool may_be_infinite, bool may_be_zero) {
  if (std::isinf(result) && !may_be_infinite) throw_float_overflow();
  if (result == 0 && !may_be_zero) throw_float_underflow();
  return result;
}

// Each `check_` throws if its function is not defined for these arguments.
void check_root(double x);
void check_logarithm(double x);
void check_power(double base, double exponent, bool exponent_is_whole);
void check_buckets(int64_t count, bool bounds_are_equal);

}  // namespace weir
