#pragma once

#include <vector>

#include "planner/logical/plan.h"

// Which nodes can run as several copies, each for some of the keys.
namespace weir::plan {

// For each input, columns such that rows which differ in them never meet in the node. Empty if there are
// none.
std::vector<std::vector<ColumnId>> independent_keys(const Node& node);

// Whether the answer would change if a step's rows came to the node in another order. `order_is_needed` says
// that of its output.
bool needs_input_order(const Node& node, bool order_is_needed);

// The columns by whose values rows have been spread over copies of a node.
class Partitioning {
 public:
  // Rows that have not been spread by any column.
  Partitioning() = default;
  explicit Partitioning(const std::vector<ColumnId>& key);

  // Whether rows that agree in these columns are together.
  bool keeps_together(const std::vector<ColumnId>& columns) const;
  // For each part of the key, the place of the first of `columns` that names it. They must keep rows
  // together.
  std::vector<size_t> places_in(const std::vector<ColumnId>& columns) const;
  // The partitioning of a node's output, if this is that of its first input.
  Partitioning above(const Node& node) const;

 private:
  void add_alias(ColumnId column, ColumnId alias);

  std::vector<ColumnSet> key_;  // each part, under all its names
};

}  // namespace weir::plan
