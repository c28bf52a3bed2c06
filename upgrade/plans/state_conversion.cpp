#include "upgrade/plans/state_conversion.h"

#include <algorithm>

#include "executor/dataflow/error_routes.h"
#include "executor/state/counted_rows.h"
#include "executor/state/value_order.h"
#include "planner/physical/stored_plan.h"
#include "upgrade/operators/operators.h"
#include "upgrade/plans/byte_comparison.h"
#include "upgrade/plans/node_parts.h"
#include "upgrade/plans/operator_runs.h"
#include "upgrade/plans/table_conversion.h"

namespace weir::format1 {
namespace {

// A plan, and the tree by which its columns are matched with another's.
struct TracedPlan {
  const plan::Plan& plan;
  const plan::Node& tree;
};

bool is_untouched(const plan::Plan& released, const plan::Plan& current) {
  const auto compares_order_keys = [](const plan::Node& node) {
    return has_changed_expressions(node) || !compared_columns(node).empty();
  };
  return !current.root.any(compares_order_keys) && stored_plan(released) == stored_plan(current);
}

void require_same_result(const plan::Node& released, const plan::Node& current) {
  if (released.properties.is_stream != current.properties.is_stream ||
      plan::types_of(released.columns) != plan::types_of(current.columns))
    throw cannot_convert("the kind of result that the query now has");
}

void require_fitting_rows(TableSet& tables) {
  for (SavedTable& table : tables.tables) {
    std::erase_if(table.parts, [](const Rows& part) { return part.count == 0; });
    for (Rows& part : table.parts) {
      const auto fits = [](const ColumnPtr& column, Type type) {
        return are_held_alike(column->type(), type);
      };
      if (!std::ranges::equal(part.columns, table.header.schema, fits))
        throw cannot_convert("a column that the query now needs");
      part = with_types(std::move(part), table.header.schema);
    }
  }
}

void find_corrections(const std::optional<Rows>& before, const std::optional<Rows>& after,
                      const plan::Node& root, Conversion& conversion) {
  if (!before || !after) throw cannot_convert("the rows of its result");
  CountedRows changes(plan::types_of(root.columns), true);
  for (const Slot slot : changes.find_or_add(*before)) --changes.count(slot);
  for (const Slot slot : changes.find_or_add(*after)) ++changes.count(slot);
  std::vector<Slot> slots = changes.slots();
  std::erase_if(slots, [&](Slot slot) { return changes.count(slot) == 0; });
  conversion.corrections = changes.store().read(slots);
  for (const Slot slot : slots) conversion.copies.push_back(changes.count(slot));
}

std::map<std::string, int64_t> count_failing_rows(const plan::Plan& plan, const RelationReader& relations,
                                                  const FunctionContext& functions) {
  std::map<std::string, int64_t> counts;
  const ErrorRoutes routes = error_routes(plan);
  for (const plan::Node* node : routes.of_tables) {
    const bool can_fail = std::ranges::any_of(node->exprs(), &plan::Expr::can_fail) ||
                          node->as<plan::Expand>() || node->as<plan::Aggregate>() || node->as<plan::Over>();
    const std::optional<std::vector<Rows>> inputs = can_fail ? relations.inputs_of(*node) : std::nullopt;
    if (!inputs) continue;
    for (const auto& [error, rows] : run_operator(*node, *inputs, functions).failing_rows)
      counts[error] += rows;
  }
  return counts;
}

Conversion convert_tables(const TracedPlan& released, const TracedPlan& current,
                          const Surroundings& surroundings, TableSet& from, TableSet& to) {
  require_same_result(released.tree, current.tree);
  TableConversion tables(released.tree, current.tree, from, to, surroundings);
  tables.convert_source(released.plan, current.plan);
  const bool has_changed = tables.convert_operators();
  require_fitting_rows(to);

  Conversion conversion;
  const RelationReader relations(to, surroundings, RelationReader::Version::Current);
  if (has_changed) {
    std::optional<Rows> before = surroundings.own_contents ? surroundings.own_contents() : std::nullopt;
    if (!before)
      before = RelationReader(from, surroundings, RelationReader::Version::Released).contents(released.tree);
    find_corrections(before, relations.contents(current.tree), current.tree, conversion);
  }
  if (has_changed || surroundings.has_had_errors)
    conversion.failing_rows = count_failing_rows(current.plan, relations, surroundings.functions);
  return conversion;
}

Conversion convert_image(const TracedPlan& released, const TracedPlan& current, size_t lanes,
                         const Surroundings& surroundings, ByteReader& in, ByteWriter& out) {
  TableSet from;
  convert_operators(released.plan, lanes, in, from);
  TableSet to = initial_tables(current.plan, surroundings.functions);
  Conversion conversion;
  try {
    conversion = convert_tables(released, current, surroundings, from, to);
  } catch (SqlError& error) {
    return {.failure = std::move(error)};
  }
  TableWriter writer(out);
  to.write_to(writer);
  writer.finish();
  return conversion;
}

void set_ids(plan::Node& node, OperatorId id) {
  node.id = id;
  for (plan::Node& input : node.inputs) set_ids(input, id);
}

// Puts each stream's feeder in place of its scan, unless it sends the states of a first stage.
plan::Node with_feeders(plan::Node node, const plan::Distribution& distribution) {
  for (plan::Node& input : node.inputs) input = with_feeders(std::move(input), distribution);
  const auto* scan = node.as<plan::Scan>();
  if (!scan) return node;
  const plan::Feeder& feeder = distribution.feeders[scan->input];
  if (feeder.is_fixed || feeder.first_stage_of) return node;
  plan::Node root = feeder.plan.root;
  set_ids(root, kFirstFeederId + static_cast<OperatorId>(scan->input));
  return root;
}

// A key's hash decides its shard, and that of JSONB has changed.
bool moves_keys(const plan::Distribution& released, const plan::Distribution& current) {
  const auto has_new_hash = [](const plan::Feeder& feeder) {
    return feeder.key &&
           std::ranges::any_of(*feeder.key, [](const plan::Expr& key) { return has_order_key(key.type); });
  };
  return released.kind != current.kind || released.feeders.size() != current.feeders.size() ||
         std::ranges::any_of(current.feeders, has_new_hash);
}

}  // namespace

Conversion convert_state(const plan::Plan& released, const plan::Plan& current, size_t lanes,
                         const Surroundings& surroundings, ByteReader& in, ByteWriter& out) {
  if (surroundings.has_had_errors || !is_untouched(released, current))
    return convert_image({released, released.root}, {current, current.root}, lanes, surroundings, in, out);
  TableWriter writer(out);
  convert_operators(released, lanes, in, writer);
  writer.finish();
  return {};
}

Conversion convert_state(const plan::Distribution& released, const plan::Distribution& current,
                         const Surroundings& surroundings, ByteReader& in, ByteWriter& out) {
  if (moves_keys(released, current)) {
    TableSet unused;
    convert_operators(released.body, 1, in, unused);
    return {.failure = cannot_convert("the rows of keys that now belong to this shard")};
  }
  const plan::Node released_tree = with_feeders(released.body.root, released);
  const plan::Node current_tree = with_feeders(current.body.root, current);
  return convert_image({released.body, released_tree}, {current.body, current_tree}, 1, surroundings, in,
                       out);
}

}  // namespace weir::format1
