#include "executor/functions/text/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace weir {
namespace {

bool is_ascii(std::string_view text) {
  uint8_t bits = 0;
  for (const char byte : text) bits |= static_cast<uint8_t>(byte);
  return bits < 0x80;
}

bool is_letter_or_digit(int32_t code_point) {
  const utf8proc_category_t category = utf8proc_category(code_point);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
         category == UTF8PROC_CATEGORY_ND;
}

// utf8proc turns ß into the rare capital ẞ, which Unicode's own mapping does not.
int32_t to_upper(int32_t code_point) {
  return code_point == U'ß' ? code_point : utf8proc_toupper(code_point);
}

void convert_ascii_case(std::string_view text, bool upper, std::string& out) {
  const char first = upper ? 'a' : 'A';
  const size_t start = out.size();
  out += text;
  std::ranges::transform(text, out.data() + start, [first](char byte) {
    return static_cast<char>(static_cast<uint8_t>(byte - first) < 26 ? byte ^ ('a' - 'A') : byte);
  });
}

}  // namespace

std::string_view first_characters(std::string_view text, int64_t count) {
  if (count >= std::ssize(text)) return text;
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) end = next_character(text, end);
  return text.substr(0, end);
}

std::string_view last_characters(std::string_view text, int64_t count) {
  size_t start = text.size();
  while (count > 0 && start > 0) count -= is_continuation_byte(text[--start]) ? 0 : 1;
  return text.substr(start);
}

size_t find_text(std::string_view text, std::string_view wanted, size_t from) {
  if (wanted.size() == 1) return text.find(wanted[0], from);
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

size_t skip_past(std::string_view text, std::string_view wanted, int64_t times) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  constexpr uint64_t kLowBits = 0x7F * kOnes;
  size_t at = 0;
  // A delimiter is mostly one byte, and comes too often to be worth a call for each.
  for (uint64_t word = 0; wanted.size() == 1 && times > 0 && at + sizeof word <= text.size();
       at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    word ^= static_cast<uint8_t>(wanted[0]) * kOnes;
    for (uint64_t found = ~(((word & kLowBits) + kLowBits) | word | kLowBits); found != 0;
         found &= found - 1) {
      if (--times == 0) return at + std::countr_zero(found) / 8 + 1;
    }
  }
  for (; times > 0; --times, at += wanted.size()) {
    at = find_text(text, wanted, at);
    if (at == std::string_view::npos) break;
  }
  return at;
}

int32_t first_code_point(std::string_view text) {
  int32_t code_point = 0;
  utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code_point);
  return code_point;
}

void append_code_point(int32_t code_point, std::string& out) {
  std::array<uint8_t, 4> bytes{};
  out.append(reinterpret_cast<const char*>(bytes.data()), utf8proc_encode_char(code_point, bytes.data()));
}

void convert_case(std::string_view text, LetterCase letter_case, std::string& out) {
  if (letter_case != LetterCase::Initials && is_ascii(text)) {
    convert_ascii_case(text, letter_case == LetterCase::Upper, out);
    return;
  }
  bool upper = letter_case != LetterCase::Lower;
  for (size_t at = 0; at < text.size(); at = next_character(text, at)) {
    const int32_t code_point = first_code_point(text.substr(at));
    append_code_point(upper ? to_upper(code_point) : utf8proc_tolower(code_point), out);
    if (letter_case == LetterCase::Initials) upper = !is_letter_or_digit(code_point);
  }
}

}  // namespace weir
