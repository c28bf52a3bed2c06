#pragma once

#include <string_view>
#include <vector>

#include "parser/ast.h"

namespace weir::parsing {

struct LiteralRows {
  std::vector<std::vector<ast::ExprPtr>> rows;
  size_t end = 0;  // just past the last row's ")"
};

// The fast path for bulk INSERTs: reads rows of a VALUES list, from the "(" at `start`, for as long as they
// hold only literals and parameters, perhaps cast. It builds what the grammar would, and leaves all else to
// it.
LiteralRows read_literal_rows(std::string_view sql, size_t start);

}  // namespace weir::parsing
