#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/error.h"

// What the parsers and formatters of values share. Nothing here depends on the locale.
namespace weir {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// Greater than any field of a date or an interval, and small enough to add to.
inline constexpr int64_t kHugeNumber = 900'000'000'000'000'000;

// The number that digits spell, or kHugeNumber if it is greater.
constexpr int64_t digits_value(std::string_view digits) {
  int64_t value = 0;
  for (const char digit : digits) {
    value = value * 10 + (digit - '0');
    if (value > kHugeNumber) return kHugeNumber;
  }
  return value;
}

// The digits after the point of a number of seconds, rounded to microseconds.
constexpr int64_t fraction_micros(std::string_view digits) {
  int64_t micros = 0;
  for (size_t i = 0; i < 6; ++i) micros = micros * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  return micros + static_cast<int64_t>(digits.size() > 6 && digits[6] >= '5');
}

// Takes text from left to right. A copy remembers a place.
class TextScanner {
 public:
  explicit TextScanner(std::string_view text) : next_(text.data()), end_(text.data() + text.size()) {}

  bool at_end() const { return next_ == end_; }
  char peek() const { return at_end() ? '\0' : *next_; }
  std::string_view rest() const { return {next_, end_}; }
  void skip(size_t bytes) { next_ += bytes; }

  bool accept(char c) {
    if (at_end() || *next_ != c) return false;
    ++next_;
    return true;
  }
  // Takes a sign, if there is one: -1 for a minus, else 1.
  int sign() { return !accept('+') && accept('-') ? -1 : 1; }

  template <class Predicate>
  std::string_view take_while(Predicate fits) {
    const char* first = next_;
    while (!at_end() && fits(*next_)) ++next_;
    return {first, next_};
  }
  std::string_view digits() {
    return take_while([](char c) { return is_digit(c); });
  }
  std::string_view letters() { return take_while(is_letter); }
  void skip_space() { take_while(is_space); }

 private:
  const char* next_;
  const char* end_;
};

// A number such as -12.50e3, in its parts.
struct NumberText {
  // `size` and `digit` treat the whole and fractional digits as one run, with zeros on either side.
  int64_t size() const { return static_cast<int64_t>(whole.size() + fraction.size()); }
  char digit(int64_t index) const {
    if (index < 0 || index >= size()) return '0';
    const auto at = static_cast<size_t>(index);
    return at < whole.size() ? whole[at] : fraction[at - whole.size()];
  }
  int64_t leading_zeros() const;
  // The number is the run of digits divided by 10^scale.
  int64_t scale() const { return static_cast<int64_t>(fraction.size()) - exponent; }

  bool negative;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent;
};

// Returns none unless all of `text`, but for space around it, is a number.
std::optional<NumberText> scan_number(std::string_view text);

// A user's text for an error message: in double quotes, and cut if it is long.
std::string quote_input(std::string_view text);
// An error such as: invalid input syntax for type integer: "ten"
SqlError invalid_input(std::string_view type, std::string_view text,
                       sqlstate::Code code = sqlstate::kInvalidText);

// Appends a number, with zeros in front to make at least `width` digits.
void append_number(int64_t value, std::string& out, int width = 1);

}  // namespace weir
