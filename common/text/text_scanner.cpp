#include "common/text/text_scanner.h"

#include <array>
#include <charconv>

#include "common/strings.h"

namespace weir {

int64_t NumberText::leading_zeros() const {
  int64_t count = 0;
  while (count < size() && digit(count) == '0') ++count;
  return count;
}

std::optional<NumberText> scan_number(std::string_view text) {
  TextScanner in(text);
  in.skip_space();
  NumberText number{.negative = in.sign() < 0, .whole = in.digits()};
  if (in.accept('.')) number.fraction = in.digits();
  if (in.accept('e') || in.accept('E')) {
    const int sign = in.sign();
    if (!is_digit(in.peek())) return std::nullopt;
    number.exponent = sign * digits_value(in.digits());
  }
  in.skip_space();
  if (number.size() == 0 || !in.at_end()) return std::nullopt;
  return number;
}

std::string quote_input(std::string_view text) {
  constexpr size_t kShownBytes = 100;
  return fmt::format("\"{}{}\"", printable(text, kShownBytes), text.size() > kShownBytes ? "..." : "");
}

SqlError invalid_input(std::string_view type, std::string_view text, sqlstate::Code code) {
  return {code, "invalid input syntax for type {}: {}", type, quote_input(text)};
}

void append_number(int64_t value, std::string& out, int width) {
  if (value < 0) out += '-';
  const uint64_t magnitude = value < 0 ? -static_cast<uint64_t>(value) : value;
  std::array<char, 20> digits;
  const auto size = std::to_chars(digits.begin(), digits.end(), magnitude).ptr - digits.begin();
  for (auto i = size; i < width; ++i) out += '0';
  out.append(digits.data(), size);
}

}  // namespace weir
