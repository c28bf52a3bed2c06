#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir {

std::string ascii_lower(std::string_view text);
std::string ascii_upper(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);
std::string_view trim_space(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// Strips a byte order mark. Any line may have one, if files were joined end to end.
inline std::string_view without_byte_order_mark(std::string_view line) {
  return line.starts_with(kByteOrderMark) ? line.substr(kByteOrderMark.size()) : line;
}

bool is_valid_utf8(std::string_view bytes);
// The number of code points in valid UTF-8.
size_t utf8_length(std::string_view text);
// At most `max_bytes` of any bytes as valid text: what is not UTF-8, and NUL, is written as \xNN.
std::string printable(std::string_view bytes, size_t max_bytes);

// 'text' and "name", as SQL spells them.
std::string quote_literal(std::string_view text);
std::string quote_name(std::string_view name);

}  // namespace weir
