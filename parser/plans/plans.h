#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "parser/statement.h"

// A query as JSON: boxes of relational algebra, and the arrows between them. docs/plans.md has the format.
// It stands for the query before names are resolved, so that one which is read is checked just as SQL is.
namespace weir {

inline constexpr int kPlanVersion = 1;

// Gives the query, and those of the column names, the watermark and state_ttl that the plan has.
// `offset` is that of the plan in its statement.
ast::Create read_plan(const std::string& json, SourceOffset offset);

// Of the same parts of `create`. `counters` is JSON about a run, or empty; a reader ignores it.
std::string write_plan(const ast::Create& create, const std::function<bool(const std::string&)>& is_aggregate,
                       std::string_view counters);

}  // namespace weir
