#include "parser/literals.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "common/strings.h"

namespace weir::parsing {
namespace {

// Strips the quotes, and halves each doubled one between them.
std::string unquote(std::string_view token) {
  std::string value;
  for (size_t i = 1; i + 1 < token.size(); ++i) {
    value += token[i];
    if (token[i] == token.front()) ++i;
  }
  return value;
}

std::optional<size_t> first_bad_byte(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  // Checking the whole text is much quicker than decoding it.
  if (is_valid_utf8(text) && text.find('\0') == std::string_view::npos) return std::nullopt;
  for (size_t at = 0;;) {
    int32_t code = 0;
    const auto size = utf8proc_iterate(bytes + at, static_cast<utf8proc_ssize_t>(text.size() - at), &code);
    if (size <= 0 || code == 0) return at;
    at += static_cast<size_t>(size);
  }
}

SqlError bad_encoding(SourceOffset offset) {
  return SqlError(sqlstate::kInvalidEncoding, "invalid byte sequence for encoding \"UTF8\"")
      .at(offset)
      .with_hint("Text must be UTF-8, with no zero byte.");
}

// Resolves the inside of an E'...' string.
class EscapeReader {
 public:
  EscapeReader(std::string_view text, SourceOffset offset) : rest_(text), offset_(offset) {}

  std::string read() && {
    while (!rest_.empty()) {
      const char next = take();
      if (next == '\\') {
        read_escape();
      } else {
        value_ += next == '\'' ? take() : next;
      }
    }
    if (first_bad_byte(value_)) throw bad_encoding(offset_);
    return std::move(value_);
  }

 private:
  char take() {
    const char next = rest_.front();
    rest_.remove_prefix(1);
    return next;
  }

  std::optional<uint32_t> take_digits(int base, size_t least, size_t most) {
    const std::string_view digits = rest_.substr(0, most);
    uint32_t number = 0;
    const auto count =
        static_cast<size_t>(std::from_chars(digits.begin(), digits.end(), number, base).ptr - digits.begin());
    if (count < least) return std::nullopt;
    rest_.remove_prefix(count);
    return number;
  }

  void read_escape() {
    if (const auto octal = take_digits(8, 1, 3)) {
      value_ += static_cast<char>(*octal);
      return;
    }
    switch (const char letter = take()) {
      case 'b': value_ += '\b'; break;
      case 'f': value_ += '\f'; break;
      case 'n': value_ += '\n'; break;
      case 'r': value_ += '\r'; break;
      case 't': value_ += '\t'; break;
      case 'x': value_ += static_cast<char>(take_digits(16, 1, 2).value_or('x')); break;
      case 'u':
      case 'U': read_code_point(letter); break;
      default: value_ += letter;
    }
  }

  uint32_t take_code_unit(char letter) {
    const size_t digits = letter == 'u' ? 4 : 8;
    const auto unit = take_digits(16, digits, digits);
    if (!unit) {
      throw SqlError(sqlstate::kInvalidEscape, "invalid Unicode escape")
          .at(offset_)
          .with_hint(R"(Unicode escapes must be \uXXXX or \UXXXXXXXX.)");
    }
    return *unit;
  }

  void read_code_point(char letter) {
    constexpr uint32_t kHighSurrogates = 0xD800;
    constexpr uint32_t kLowSurrogates = 0xDC00;
    constexpr uint32_t kSurrogatesOfAKind = 0x400;
    uint32_t code = take_code_unit(letter);
    if (code - kHighSurrogates < kSurrogatesOfAKind &&
        (rest_.starts_with("\\u") || rest_.starts_with("\\U"))) {
      take();
      const uint32_t low = take_code_unit(take()) - kLowSurrogates;
      if (low < kSurrogatesOfAKind) code = 0x10000 + (code - kHighSurrogates) * kSurrogatesOfAKind + low;
    }
    if (code == 0 || !utf8proc_codepoint_valid(static_cast<int32_t>(code))) {
      throw SqlError(sqlstate::kSyntaxError, "invalid Unicode escape value").at(offset_);
    }
    std::array<uint8_t, 4> bytes{};
    value_.append(bytes.begin(),
                  bytes.begin() + utf8proc_encode_char(static_cast<int32_t>(code), bytes.data()));
  }

  std::string_view rest_;
  SourceOffset offset_;
  std::string value_;
};

// A unit's first spelling is the one that the AST holds.
constexpr std::array<std::string_view, 6> kTimeUnits[] = {
    {"microseconds", "microsecond", "usecs", "usec", "us"},
    {"milliseconds", "millisecond", "millisec", "msecs", "msec", "ms"},
    {"seconds", "second", "secs", "sec", "s"},
    {"minutes", "minute", "mins", "min", "m"},
    {"hours", "hour", "hrs", "hr", "h"},
    {"days", "day", "d"},
    {"weeks", "week", "w"},
    {"months", "month", "mons", "mon"},
    {"years", "year", "yrs", "yr", "y"},
};

}  // namespace

void check_encoding(std::string_view sql) {
  if (const auto at = first_bad_byte(sql)) throw bad_encoding(static_cast<SourceOffset>(*at));
}

std::string string_value(std::string_view token, SourceOffset offset) {
  if (token.front() == '\'') return unquote(token);
  if (token.front() != '$') return EscapeReader(token.substr(2, token.size() - 3), offset).read();
  const size_t tag_size = token.find('$', 1) + 1;
  return std::string(token.substr(tag_size, token.size() - 2 * tag_size));
}

std::string name_value(std::string_view token, SourceOffset offset) {
  if (token.front() != '"') return ascii_lower(token);
  if (token.size() == 2) {
    throw SqlError(sqlstate::kSyntaxError, "zero-length delimited identifier")
        .at(offset)
        .with_hint("Double quotes make a name. An empty string is ''.");
  }
  return unquote(token);
}

std::optional<std::string_view> time_unit_named(std::string_view word) {
  const std::string lower = ascii_lower(word);
  for (const auto& spellings : kTimeUnits) {
    if (std::ranges::find(spellings, lower) != spellings.end()) return spellings.front();
  }
  return std::nullopt;
}

}  // namespace weir::parsing
