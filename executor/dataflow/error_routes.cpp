#include "executor/dataflow/error_routes.h"

#include <algorithm>

namespace weir {
namespace {

// Where the rows of a node come from.
struct Lineage {
  bool has_table = false;
  bool has_stream = false;
  plan::ColumnSet table_columns;  // those that no stream's row has a part in
  bool may_lack_rows = false;     // while a table's row fails, here or below
  bool may_be_wrong = false;      // then, in the rows that it does have
};

bool is_look_up(const plan::Node& node) {
  const auto* join = node.as<plan::Join>();
  return join && join->method != plan::Join::Method::Symmetric;
}

// Whether fewer rows in its input only ever give it fewer rows.
bool is_monotone(const plan::Node& node) {
  const auto* join = node.as<plan::Join>();
  return node.as<plan::Filter>() || node.as<plan::Project>() || node.as<plan::Expand>() ||
         node.as<plan::Union>() || node.as<plan::Net>() || node.as<plan::ToStream>() ||
         (join && join->kind == plan::Join::Kind::Inner);
}

bool can_fail(const plan::Node& node) {
  return std::ranges::any_of(node.exprs(), &plan::Expr::can_fail) || node.as<plan::Expand>();
}

// A correlated subquery of a stream is worked out from the values of the latest outer row. Returns the nodes
// that work on those, and whose look-up is further up.
std::optional<std::vector<const plan::Node*>> find_subqueries(const plan::Node& node, ErrorRoutes& routes) {
  std::optional<std::vector<const plan::Node*>> open;
  for (const plan::Node& input : node.inputs) {
    const auto below = find_subqueries(input, routes);
    if (!below) continue;
    if (is_look_up(node) && &input != &node.input()) {
      for (const plan::Node* inner : *below) routes.look_ups[inner] = node.id;
    } else {
      if (!open) open.emplace();
      open->insert(open->end(), below->begin(), below->end());
    }
  }
  if (const auto* window = node.as<plan::Window>(); window && window->kind == plan::Window::Kind::LastStep)
    return std::vector<const plan::Node*>();
  if (open) open->push_back(&node);
  return open;
}

Lineage trace_lineage(const plan::Node& node, const plan::Plan& plan, ErrorRoutes& routes) {
  if (const auto* scan = node.as<plan::Scan>()) {
    const RelationInfo& object = *plan.inputs[scan->input].object;
    if (object.is_stream || object.time.origin != TimeDomain::Origin::Commits) return {.has_stream = true};
    return {.has_table = true, .table_columns = plan::ids_of(node.columns)};
  }
  Lineage below;
  for (const plan::Node& input : node.inputs) {
    Lineage part = trace_lineage(input, plan, routes);
    below.has_table |= part.has_table;
    below.has_stream |= part.has_stream;
    below.table_columns.merge(part.table_columns);
    below.may_lack_rows |= part.may_lack_rows;
    below.may_be_wrong |= part.may_be_wrong;
  }
  below.may_be_wrong |= below.may_lack_rows && !is_monotone(node);
  if (node.properties.is_stream) {
    routes.spoil_a_stream |= below.may_be_wrong && !is_look_up(node);
    return {.has_stream = true};
  }

  const auto is_of_tables = [&](const plan::Expr& expr) { return expr.reads_only(below.table_columns); };
  const auto cannot_fail_for_streams = [&](const plan::Expr& expr) {
    return std::ranges::all_of(plan::conjuncts_of(expr), [&](const plan::Expr& part) {
      return !part.can_fail() || is_of_tables(part);
    });
  };
  Lineage own{below.has_table, below.has_stream, {}, below.may_lack_rows, below.may_be_wrong};
  if (below.has_table && !routes.look_ups.contains(&node) &&
      (!below.has_stream ||
       (!node.exprs().empty() && std::ranges::all_of(node.exprs(), cannot_fail_for_streams)))) {
    routes.of_tables.insert(&node);
    own.may_lack_rows |= can_fail(node);
    routes.follow_streams |= below.has_stream && can_fail(node);
  }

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

ErrorRoutes error_routes(const plan::Plan& plan) {
  ErrorRoutes routes;
  if (plan.is_one_shot) return routes;
  find_subqueries(plan.root, routes);
  trace_lineage(plan.root, plan, routes);
  routes.last_beyond_a_mend = plan.root.any([](const plan::Node& node) {
    return is_look_up(node) || node.as<plan::ToStream>() || node.as<plan::Snapshots>();
  });
  return routes;
}

}  // namespace weir
