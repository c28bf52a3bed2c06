#include <algorithm>
#include <charconv>

#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/types/decimal.h"

// NUMERIC to and from text, and doubles, for which text is the exact way.
namespace weir {
namespace {

[[noreturn]] void throw_not_a_number(std::string_view text) {
  TextScanner in(trim_space(text));
  in.sign();
  const std::string word = ascii_lower(in.rest());
  if (word != "nan" && word != "inf" && word != "infinity") throw invalid_input("numeric", text);
  throw SqlError(sqlstate::kNotSupported, "type numeric cannot hold {}", quote_input(text))
      .with_hint("Use DOUBLE PRECISION for NaN and infinite values.");
}

// The first `count` digits, rounded. At most 38 of them follow the leading zeros.
Int128 leading_digits(const NumberText& number, int64_t count) {
  Int128 value = 0;
  for (int64_t i = 0; i < count; ++i) value = value * 10 + (number.digit(i) - '0');
  return value + static_cast<int>(number.digit(count) >= '5');
}

}  // namespace

Decimal parse_decimal(std::string_view text) {
  const std::optional<NumberText> number = scan_number(text);
  if (!number) throw_not_a_number(text);
  int64_t scale = std::clamp<int64_t>(number->scale(), 0, Decimal::kMaxDigits);
  const int64_t zeros = number->leading_zeros();
  if (zeros == number->size()) return {0, static_cast<int>(scale)};

  const int64_t point = number->size() - number->scale();
  for (scale = std::min(scale, Decimal::kMaxDigits - (point - zeros)); scale >= 0; --scale) {
    const Int128 digits = leading_digits(*number, point + scale);
    // Rounding up can add a digit.
    if (digits < kPowersOfTen[Decimal::kMaxDigits])
      return {number->negative ? -digits : digits, static_cast<int>(scale)};
  }
  throw_numeric_overflow();
}

void format_decimal(const Decimal& value, std::string& out) {
  constexpr int kWordDigits = 18;
  if (value.unscaled() < 0) out += '-';
  const Int128 digits = value.unscaled() < 0 ? -value.unscaled() : value.unscaled();
  const int width = value.scale() + 1;
  if (fits_int64(digits)) {
    append_number(static_cast<int64_t>(digits), out, width);
  } else {
    format_decimal({digits / kPowersOfTen[kWordDigits], 0}, out);
    append_number(static_cast<int64_t>(digits % kPowersOfTen[kWordDigits]), out, kWordDigits);
    const int count = digit_count(digits);
    if (count < width) out.insert(out.size() - count, width - count, '0');
  }
  if (value.scale() > 0) out.insert(out.end() - value.scale(), '.');
}

Decimal decimal_from_double(double value, int digits) {
  std::array<char, 64> text;
  char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::general, digits).ptr;
  return parse_decimal({text.begin(), end});
}

double decimal_to_double(const Decimal& value) {
  // A quotient of two exact doubles is rounded only once.
  constexpr Int128 kExactDigits = Int128{1} << 53;
  constexpr int kExactScale = 22;
  if (value.unscaled() > -kExactDigits && value.unscaled() < kExactDigits && value.scale() <= kExactScale) {
    const auto digits = static_cast<double>(static_cast<int64_t>(value.unscaled()));
    return value.scale() == 0 ? digits : digits / static_cast<double>(kPowersOfTen[value.scale()]);
  }
  std::string text;
  format_decimal(value, text);
  double nearest = 0;
  std::from_chars(text.data(), text.data() + text.size(), nearest);
  return nearest;
}

}  // namespace weir
