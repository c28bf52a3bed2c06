#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "planner/logical/plan.h"

namespace weir::plan {

// What a query means, as the binder gives it and the optimiser rewrites it. It has no Net or Expire, no node
// that is summarised or gives its final result only, and no operator ids: the physical stage chooses those.
struct LogicalPlan {
  Node root;       // with Shared nodes, so that it is a DAG, until they are inlined
  Columns result;  // the root's columns, under the names that the query gives them
  std::vector<Input> inputs;
  std::vector<std::shared_ptr<const ObjectInfo>> dependencies;
  ColumnMaker columns;
  bool is_one_shot = false;
  bool is_ordered =
      false;  // it leaves out late rows, even if a pass drops the node that needed them in order
  std::optional<int64_t> state_ttl;
  std::vector<Type> omitted_casts;  // as in Plan
};

// Adds `shift` to the id of every column in the tree.
void shift_columns(Node& root, ColumnId shift);
// Puts a copy of its subplan in the place of each Shared node.
void inline_subplans(Node& root);

}  // namespace weir::plan
