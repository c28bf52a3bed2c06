#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "parser/plan_input.h"

// A query as JSON: boxes of relational algebra, and the arrows between them. docs/plans.md has the format.
// It stands for the query before names are resolved, so that one which is read is checked just as SQL is.
namespace weir {

inline constexpr int kPlanVersion = 1;

// How a plan is to name relations and functions, if not as its query does.
struct PlanSpelling {
  std::function<ast::ObjectName(ast::ObjectName)> relation = [](ast::ObjectName name) { return name; };
  std::function<std::string(std::string)> function = [](std::string name) { return name; };
};

// Of those parts of `create` that `read_plan` gives. `counters` is JSON about a run, or empty; a reader
// ignores it.
std::string write_plan(const ast::Create& create, const std::function<bool(const std::string&)>& is_aggregate,
                       std::string_view counters, const PlanSpelling& spelling = {});

}  // namespace weir
