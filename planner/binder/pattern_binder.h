#pragma once

#include "planner/binder/binder.h"

namespace weir {

// A FROM item that is a pattern. `query` is the one whose expressions may read its events, as in a[0].x.
Bound bind_pattern(Binder& binder, const ast::FromItem& item, const ast::Query* query);

// In pattern_rules.cpp.

// Throws if the pattern can never match, or could match with no event.
void check_shape(const ast::Pattern& pattern);

// Puts a conjunct of an event's filter in the cheapest of its three parts that can hold it. `values` says
// what each of `columns` is, for the test to read besides the event itself.
void add_test(plan::Expr test, const plan::Columns& columns, const std::vector<plan::Pattern::Value>& values,
              plan::Pattern& pattern, size_t event);

}  // namespace weir
