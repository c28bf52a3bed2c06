#pragma once

#include <optional>
#include <string_view>

#include "common/error.h"

namespace antlr4 {
class TokenStream;
}

namespace weir::parsing {

// "<feature> is not supported"
SqlError unsupported(std::string_view feature, SourceOffset offset, std::string_view hint = "");

// The error for a parse that failed at token `index`, if the tokens there are SQL that Weir knows but does
// not run.
std::optional<SqlError> recognise_unsupported(antlr4::TokenStream& tokens, size_t index);

}  // namespace weir::parsing
