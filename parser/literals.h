#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/error.h"

// What the text of a single token means.
namespace weir::parsing {

// Throws, pointing at the first bad byte, unless `sql` is UTF-8 with no zero byte.
void check_encoding(std::string_view sql);

// The value of a whole '...', E'...' or $tag$...$tag$ token that starts at `offset`.
std::string string_value(std::string_view token, SourceOffset offset);

// A quoted name without its quotes, or any other in lower case.
std::string name_value(std::string_view token, SourceOffset offset);

// The full, plural name of a unit of time: "minutes" for MIN.
std::optional<std::string_view> time_unit_named(std::string_view word);

}  // namespace weir::parsing
