#include "executor/dataflow/table_errors.h"

#include <algorithm>

namespace weir {
namespace {

// Where the rows of a node come from.
struct Lineage {
  bool has_table = false;
  bool has_stream = false;
  plan::ColumnSet table_columns;  // those that no stream's row has a part in
};

Lineage trace_lineage(const plan::Node& node, const plan::Plan& plan, std::set<const plan::Node*>& found) {
  if (const auto* scan = node.as<plan::Scan>()) {
    const RelationInfo& object = *plan.inputs[scan->input].object;
    if (object.is_stream || object.time.origin != TimeDomain::Origin::Commits) return {.has_stream = true};
    return {.has_table = true, .table_columns = plan::ids_of(node.columns)};
  }
  Lineage below;
  for (const plan::Node& input : node.inputs) {
    Lineage part = trace_lineage(input, plan, found);
    below.has_table |= part.has_table;
    below.has_stream |= part.has_stream;
    below.table_columns.merge(part.table_columns);
  }
  if (node.properties.is_stream) return {.has_stream = true};

  const auto is_of_tables = [&](const plan::Expr& expr) { return expr.reads_only(below.table_columns); };
  const auto cannot_fail_for_streams = [&](const plan::Expr& expr) {
    return std::ranges::all_of(plan::conjuncts_of(expr), [&](const plan::Expr& part) {
      return !part.can_fail() || is_of_tables(part);
    });
  };
  if (below.has_table && (!below.has_stream || (!node.exprs().empty() &&
                                                std::ranges::all_of(node.exprs(), cannot_fail_for_streams))))
    found.insert(&node);

  Lineage own{below.has_table, below.has_stream};
  const auto* project = node.as<plan::Project>();
  for (size_t i = 0; i < node.columns.size(); ++i) {
    const plan::ColumnId id = node.columns[i].id;
    const bool is_passed_on = below.table_columns.contains(id) && !node.as<plan::Union>();
    if (!below.has_stream || (project ? is_of_tables(project->exprs[i]) : is_passed_on))
      own.table_columns.insert(id);
  }
  return own;
}

}  // namespace

std::set<const plan::Node*> nodes_with_table_errors(const plan::Plan& plan) {
  std::set<const plan::Node*> found;
  if (!plan.is_one_shot) trace_lineage(plan.root, plan, found);
  return found;
}

}  // namespace weir
