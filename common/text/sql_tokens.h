#pragma once

#include <string_view>
#include <vector>

namespace weir {

// Cuts text into words, quoted strings and single symbols, and drops spaces and comments. Unlike the lexer,
// it accepts any text.
std::vector<std::string_view> sql_tokens(std::string_view text);

}  // namespace weir
