#include "common/strings.h"

#include <fmt/core.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstring>

namespace weir {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c; }

std::string quoted(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char c : text) result.append(c == quote ? 2 : 1, c);
  return result + quote;
}

}  // namespace

std::string ascii_lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

std::string ascii_upper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), upper);
  return result;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string_view trim_space(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\r\f\v";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

bool is_valid_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

size_t utf8_length(std::string_view text) {
  // Most text is too short for a vectorised loop to pay, so continuation bytes are counted a word at a time.
  constexpr uint64_t kOnes = 0x0101010101010101;
  size_t length = text.size();
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    length -= (word >> 7 & ~word >> 6 & kOnes) * kOnes >> 56;
  }
  for (; !text.empty(); text.remove_prefix(1)) length -= static_cast<size_t>((text[0] & 0xC0) == 0x80);
  return length;
}

std::string printable(std::string_view bytes, size_t max_bytes) {
  std::string result;
  while (!bytes.empty()) {
    utf8proc_int32_t code_point = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()),
                                       static_cast<utf8proc_ssize_t>(bytes.size()), &code_point);
    const bool valid = size > 0 && code_point != 0;
    const std::string piece =
        valid ? std::string(bytes.substr(0, size)) : fmt::format("\\x{:02x}", static_cast<uint8_t>(bytes[0]));
    if (result.size() + piece.size() > max_bytes) break;
    result += piece;
    bytes.remove_prefix(valid ? size : 1);
  }
  return result;
}

std::string quote_literal(std::string_view text) { return quoted(text, '\''); }
std::string quote_name(std::string_view name) { return quoted(name, '"'); }

}  // namespace weir
