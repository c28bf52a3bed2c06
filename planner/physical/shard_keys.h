#pragma once

#include <map>
#include <vector>

#include "planner/logical/plan.h"

// Finds the one key by which a whole plan can be split, so that each shard runs all of it on its own rows.
namespace weir::plan {

// It reads no stream, so where tables do not change its rows never do.
bool is_fixed(const Node& node);
// It reads a stream, and what it makes of a row depends on no other row.
bool is_stateless(const Node& node);

// For each greatest subtree that is fixed or stateless, the values by which its rows go to shards. A fixed
// one that every shard needs whole is left out.
using ShardKeys = std::map<const Node*, std::vector<Expr>>;

// Result rows that agree in the columns `together`, if any are given, are to come from one shard.
// Throws, naming the operator, if there is no such key.
ShardKeys find_shard_keys(const Plan& plan, const std::vector<ColumnId>& together);

}  // namespace weir::plan
