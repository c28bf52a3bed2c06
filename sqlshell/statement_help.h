#pragma once

#include <set>
#include <string>
#include <string_view>

namespace weir::shell {

// Help for the statements whose names start with `words`, or else whose syntax has them. With no words, a
// list of all statements. Throws CommandError if nothing matches.
std::string statement_help(std::string_view words);

// The SQL keywords that completion offers, in upper case.
std::set<std::string> keywords();

}  // namespace weir::shell
