#pragma once

#include <string_view>
#include <vector>

#include "parser/statement.h"

namespace weir {

// The statements of a script, less the empty ones. Offsets count bytes from the start of `sql`.
// Throws SqlError, with a position and a hint. Safe to call from any thread.
std::vector<ast::Statement> parse_sql(std::string_view sql);
// For text of Weir's own that is one query.
ast::QueryPtr parse_query(std::string_view sql);
// For text that is known to be one expression. Its offsets count from kExpressionStart.
ast::ExprPtr parse_expression(std::string_view sql);
inline constexpr SourceOffset kExpressionStart = std::string_view("SELECT ").size();

}  // namespace weir
