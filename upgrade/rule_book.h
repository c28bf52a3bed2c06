#pragma once

#include <set>
#include <string>

#include "planner/planner.h"

namespace weir {

// Answers the planner's questions about rules for one query. Format 1 holds a memory image of each synopsis,
// in the order of the plan that Weir 0.1 made. So a query of that format gets that very plan, which follows
// no Rule.
class RuleBook {
 public:
  explicit RuleBook(bool is_format_1) : is_format_1_(is_format_1) {}

  bool follows(Rule rule);
  // To be called on the finished plan, and before it is run or split.
  void finish(plan::Plan& plan, const Functions& functions);

  // Whether the two formats have different plans for this query.
  bool plans_differ() const { return !asked_.empty(); }
  // What the query gets wrong by its format, as a list for a sentence. Empty if there is nothing.
  std::string shortcomings() const;

 private:
  bool is_format_1_;
  std::set<Rule> asked_;
};

}  // namespace weir
