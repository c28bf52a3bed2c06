#pragma once

#include <string_view>
#include <vector>

namespace weir {

// The words, quoted texts and single symbols of any text, less its spaces and comments. It is for looking at
// SQL that need not parse.
std::vector<std::string_view> sql_tokens(std::string_view text);

}  // namespace weir
