#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The names of objects and columns, as they are written inside strings.
namespace weir {

// The words that cannot be a bare name, in alphabetical order.
std::span<const std::string_view> reserved_words();
std::string quote_name_if_needed(std::string_view name);
// The parts of a name such as Public."My table". Throws 22023 for anything else.
std::vector<std::string> split_qualified_name(std::string_view text);

}  // namespace weir
