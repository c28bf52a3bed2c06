#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Valid UTF-8, taken a character (a code point) at a time. Offsets count bytes.
namespace weir {

inline bool is_continuation_byte(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

// The offset after the character that starts at `offset`.
inline size_t next_character(std::string_view text, size_t offset) {
  do ++offset;
  while (offset < text.size() && is_continuation_byte(text[offset]));
  return offset;
}

// A text with fewer than `count` characters is returned whole, and a negative count gives "".
std::string_view first_characters(std::string_view text, int64_t count);
std::string_view last_characters(std::string_view text, int64_t count);

// As string_view::find, but in linear time.
size_t find_text(std::string_view text, std::string_view wanted, size_t from = 0);
// The offset after the first `times` occurrences of `wanted`, which is not empty; npos if there are fewer.
size_t skip_past(std::string_view text, std::string_view wanted, int64_t times);

// `text` is not empty.
int32_t first_code_point(std::string_view text);
void append_code_point(int32_t code_point, std::string& out);

enum class LetterCase : uint8_t { Lower, Upper, Initials };

// Appends to `out`. Each character maps to one, whatever the language.
void convert_case(std::string_view text, LetterCase letter_case, std::string& out);

}  // namespace weir
