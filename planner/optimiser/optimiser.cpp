#include "planner/optimiser/optimiser.h"

#include <algorithm>

#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "planner/optimiser/passes.h"

namespace weir::plan {
namespace {

constexpr Pass kPasses[] = {
    {"push_filters", push_filters, push_filters_to_joins_and_ranks},
    {"prune_columns", prune_columns, prune_computed_columns},
};

bool has_pass(const Optimiser& optimiser, std::string_view name) {
  return std::ranges::count(optimiser.passes, name, &Pass::name) > 0;
}

SqlError invalid_pass(std::string_view name, std::string_view fault) {
  std::vector<std::string> names;
  for (const Pass& pass : kPasses) names.emplace_back(pass.name);
  return SqlError(sqlstate::kInvalidParameter, "optimiser pass {} {}", quote_input(name), fault)
      .with_hint(fmt::format("Give all, none, or some of {} in the order in which they are to run.",
                             weir::join(names, ", ")));
}

}  // namespace

Optimiser Optimiser::standard() { return {{std::begin(kPasses), std::end(kPasses)}}; }

Optimiser Optimiser::named(std::string_view names) {
  if (equals_ignoring_case(names, "all")) return standard();
  Optimiser optimiser;
  if (equals_ignoring_case(names, "none")) return optimiser;
  for (size_t start = 0; start <= names.size();) {
    const size_t end = std::min(names.find(',', start), names.size());
    const std::string name = ascii_lower(trim_space(names.substr(start, end - start)));
    const Pass* pass = std::ranges::find(kPasses, name, &Pass::name);
    if (pass == std::end(kPasses)) throw invalid_pass(name, "does not exist");
    if (has_pass(optimiser, name)) throw invalid_pass(name, "is named twice");
    optimiser.passes.push_back(*pass);
    start = end + 1;
  }
  return optimiser;
}

LogicalPlan optimise(LogicalPlan plan, const Optimiser& optimiser) {
  inline_subplans(plan.root);
  Analysis analysis{plan.columns, optimiser.can_fail};
  for (const Pass& pass : optimiser.passes) plan.root = pass.run(std::move(plan.root), analysis);
  for (const Pass& pass : kPasses) {
    if (pass.run_when_off && !has_pass(optimiser, pass.name))
      plan.root = pass.run_when_off(std::move(plan.root), analysis);
  }
  return plan;
}

}  // namespace weir::plan
