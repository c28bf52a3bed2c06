#pragma once

#include <cmath>

// The errors that operators, functions and casts on numbers share.
namespace weir {

[[noreturn]] void throw_zero_divisor();
[[noreturn]] void throw_float_overflow();
[[noreturn]] void throw_float_underflow();

// A result may be infinite or zero only where the arguments explain it.
inline double checked_float(double result, bool may_be_infinite, bool may_be_zero) {
  if (std::isinf(result) && !may_be_infinite) throw_float_overflow();
  if (result == 0 && !may_be_zero) throw_float_underflow();
  return result;
}

}  // namespace weir
