#pragma once

#include <string>

#include "parser/statement.h"

namespace weir {

// Reads the JSON after AS PLAN, by the code in parser/plans/. It gives the query, and those of the column
// names, the watermark and state_ttl that the plan has. `offset` is that of the plan in its statement.
ast::Create read_plan(const std::string& json, SourceOffset offset);

}  // namespace weir
