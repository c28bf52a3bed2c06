#pragma once

#include "planner/optimiser/optimiser.h"

namespace weir::plan {

// Moves each predicate as near to its scan as it can go, and makes a join's equalities its keys.
Node push_filters(Node root, Analysis& analysis);
// Moves predicates only as far as a join or a ranking. A bound on time or rank there decides which rows are
// late, and which rows state_ttl drops.
Node push_filters_to_joins_and_ranks(Node root, Analysis& analysis);

// Drops every column that nothing above needs, so that a scan reads, and an operator keeps, no more.
Node prune_columns(Node root, Analysis& analysis);
// Drops only the computed columns that nothing needs, since those must raise no error.
Node prune_computed_columns(Node root, Analysis& analysis);

}  // namespace weir::plan
