#include "executor/functions/numbers/arithmetic.h"

#include "common/types/constrain.h"
#include "executor/functions/registry.h"

namespace weir {
namespace {

using namespace type_ids;

// Narrow is the C++ type with the SQL type's range; the values themselves are held as int64_t.
template <class Narrow, TypeId kType>
struct Integers {
  static int64_t add(int64_t a, int64_t b) {
    Narrow sum;
    if (__builtin_add_overflow(a, b, &sum)) throw_out_of_range(kType);
    return sum;
  }
  static int64_t subtract(int64_t a, int64_t b) {
    Narrow difference;
    if (__builtin_sub_overflow(a, b, &difference)) throw_out_of_range(kType);
    return difference;
  }
  static int64_t multiply(int64_t a, int64_t b) {
    Narrow product;
    if (__builtin_mul_overflow(a, b, &product)) throw_out_of_range(kType);
    return product;
  }
  // The least value divided by -1 would trap.
  static int64_t divide(int64_t a, int64_t b) {
    if (b == 0) throw_zero_divisor();
    return b == -1 ? negate(a) : static_cast<Narrow>(a) / static_cast<Narrow>(b);
  }
  static int64_t modulo(int64_t a, int64_t b) {
    if (b == 0) throw_zero_divisor();
    return b == -1 ? 0 : static_cast<Narrow>(a) % static_cast<Narrow>(b);
  }
  static int64_t negate(int64_t a) { return subtract(0, a); }
  static int64_t abs(int64_t a) { return a < 0 ? negate(a) : a; }

  // As in PostgreSQL on x86, the distance wraps at the width of a register and bits are lost silently.
  static constexpr int64_t kShiftMask = kType == kBigInt ? 63 : 31;
  static int64_t shift_left(int64_t a, int64_t bits) noexcept {
    return static_cast<Narrow>(static_cast<uint64_t>(a) << (bits & kShiftMask));
  }
  static int64_t shift_right(int64_t a, int64_t bits) noexcept { return a >> (bits & kShiftMask); }
};

// Rounding a double result to a float gives what float arithmetic would.
template <class Narrow>
struct Floats {
  static double add(double a, double b) {
    return checked_float(static_cast<Narrow>(a + b), std::isinf(a) || std::isinf(b), true);
  }
  static double subtract(double a, double b) { return add(a, -b); }
  static double multiply(double a, double b) {
    return checked_float(static_cast<Narrow>(a * b), std::isinf(a) || std::isinf(b), a == 0 || b == 0);
  }
  static double divide(double a, double b) {
    if (b == 0 && !std::isnan(a)) throw_zero_divisor();
    return checked_float(static_cast<Narrow>(a / b), std::isinf(a), a == 0 || std::isinf(b));
  }
  static double modulo(double a, double b) {
    if (b == 0 && !std::isnan(a)) throw_zero_divisor();
    return std::fmod(a, b);
  }
  static double negate(double a) noexcept { return -a; }
  static double abs(double a) noexcept { return std::fabs(a); }
};

struct Decimals {
  static Decimal add(const Decimal& a, const Decimal& b) { return weir::add(a, b); }
  static Decimal subtract(const Decimal& a, const Decimal& b) { return weir::subtract(a, b); }
  static Decimal multiply(const Decimal& a, const Decimal& b) { return weir::multiply(a, b); }
  static Decimal divide(const Decimal& a, const Decimal& b) { return weir::divide(a, b); }
  static Decimal modulo(const Decimal& a, const Decimal& b) { return weir::modulo(a, b); }
  static Decimal negate(const Decimal& a) noexcept { return weir::negate(a); }
  static Decimal abs(const Decimal& a) noexcept { return a.unscaled() < 0 ? negate(a) : a; }
};

template <class T, class Math>
void add_operators(Registry& registry, TypeId type) {
  registry.add("+", {type, type}, type, [](const T& a, const T& b) { return Math::add(a, b); });
  registry.add("-", {type, type}, type, [](const T& a, const T& b) { return Math::subtract(a, b); });
  registry.add("*", {type, type}, type, [](const T& a, const T& b) { return Math::multiply(a, b); });
  registry.add("/", {type, type}, type, [](const T& a, const T& b) { return Math::divide(a, b); });
  registry.add("%", {type, type}, type, [](const T& a, const T& b) { return Math::modulo(a, b); });
  registry.add("+", {type}, type, [](const T& a) noexcept { return a; });
  registry.add("-", {type}, type, Math::negate);
  registry.add("abs", {type}, type, Math::abs);
}

void add_bitwise_operators(Registry& registry, TypeId type) {
  registry.add("&", {type, type}, type, [](int64_t a, int64_t b) noexcept { return a & b; });
  registry.add("|", {type, type}, type, [](int64_t a, int64_t b) noexcept { return a | b; });
  registry.add("#", {type, type}, type, [](int64_t a, int64_t b) noexcept { return a ^ b; });
  registry.add("~", {type}, type, [](int64_t a) noexcept { return ~a; });
}

template <class Narrow, TypeId kType>
void add_integer_operators(Registry& registry) {
  using Math = Integers<Narrow, kType>;
  add_operators<int64_t, Math>(registry, kType);
  add_bitwise_operators(registry, kType);
  registry.add("<<", {kType, kInteger}, kType, Math::shift_left);
  registry.add(">>", {kType, kInteger}, kType, Math::shift_right);
}

}  // namespace

void add_arithmetic(Registry& registry) {
  add_integer_operators<int16_t, kSmallInt>(registry);
  add_integer_operators<int32_t, kInteger>(registry);
  add_integer_operators<int64_t, kBigInt>(registry);
  add_operators<Decimal, Decimals>(registry, kNumeric);
  add_operators<double, Floats<float>>(registry, kReal);
  add_operators<double, Floats<double>>(registry, kDouble);
  registry.alias("mod", "%");
}

}  // namespace weir
