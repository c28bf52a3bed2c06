#include "upgrade/plans/relation_reader.h"

#include <algorithm>

#include "executor/dataflow/factory.h"
#include "executor/expressions/evaluator.h"
#include "executor/expressions/function_library.h"
#include "executor/operators/aggregate.h"
#include "upgrade/plans/byte_comparison.h"
#include "upgrade/plans/operator_runs.h"

namespace weir::format1 {

std::string_view role_of_input_rows(const plan::Node& node, size_t input) {
  if (const auto* join = node.as<plan::Join>()) {
    if (input == 1) return "right rows";
    return join->method == plan::Join::Method::Symmetric ? "left rows" : "";
  }
  const auto* window = node.as<plan::Window>();
  const auto* over = node.as<plan::Over>();
  const bool keeps_rows =
      (window && window->kind != plan::Window::Kind::Unbounded && !window->is_summarised) ||
      (over && over->method == plan::Over::Method::Incremental) || node.as<plan::TopN>() ||
      node.as<plan::Hold>();
  return keeps_rows ? "rows" : "";
}

bool is_summarised(const plan::Node& node) { return nodes_run_with(node).size() > 1; }

std::optional<Rows> RelationReader::contents(const plan::Node& node) const {
  if (node.properties.is_stream || node.properties.in_windows || node.as<plan::ClosingWindow>())
    return std::nullopt;
  if (node.as<plan::Scan>()) return scan(node);
  if (const auto* values = node.as<plan::Values>()) return values->rows;
  if (node.as<plan::Window>()) return kept_rows(node, 0);
  if (version_ == Version::Current || (!has_changed_expressions(node) && compared_columns(node).empty()))
    return output_of(node, node);
  const std::optional<plan::Node> released =
      comparing_by_bytes(node, FunctionLibrary(surroundings_.functions));
  const std::optional<Rows> rows = released ? output_of(node, *released) : std::nullopt;
  if (!rows) return std::nullopt;
  return with_types(*rows, plan::types_of(node.columns));
}

std::optional<Rows> RelationReader::output_of(const plan::Node& node, const plan::Node& run_as) const {
  if (node.as<plan::Aggregate>()) return read_groups(run_as);
  std::optional<std::vector<Rows>> inputs = inputs_of(node);
  if (!inputs) return std::nullopt;
  if (node.as<plan::Net>()) return inputs->front();
  if (node.as<plan::Hold>()) return without_held_changes(node, inputs->front());
  for (size_t i = 0; i < inputs->size(); ++i)
    (*inputs)[i] = with_types((*inputs)[i], plan::types_of(run_as.inputs[i].columns));
  return run_operator(run_as, *inputs, surroundings_.functions).output;
}

std::optional<std::vector<Rows>> RelationReader::inputs_of(const plan::Node& node) const {
  std::vector<Rows> inputs;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    std::optional<Rows> rows = kept_rows(node, i);
    if (!rows) rows = contents(node.inputs[i]);
    if (!rows) return std::nullopt;
    inputs.push_back(std::move(*rows));
  }
  return inputs;
}

std::optional<Rows> RelationReader::kept_rows(const plan::Node& node, size_t input) const {
  // DISTINCT makes the same of one copy as of many, so long as none is taken back.
  const auto* set = node.as<plan::SetOperation>();
  const bool is_growing_set =
      set && set->kind == plan::SetOperation::Kind::Distinct && !node.input().properties.retracts;
  const std::string_view role = is_growing_set ? "rows" : role_of_input_rows(node, input);
  const SavedTable* table = tables_.find(node.id, role);
  if (!table || node.as<plan::Hold>()) return std::nullopt;
  return first_columns(table->rows(), node.inputs[input].columns.size());
}

std::vector<ColumnPtr> RelationReader::kept_values(const plan::Node& node) const {
  std::vector<ColumnPtr> values;
  for (const SavedTable& table : tables_.tables) {
    if (table.header.operator_id != node.id) continue;
    for (const Rows& part : table.parts) std::ranges::copy(part.columns, std::back_inserter(values));
  }
  return values;
}

bool RelationReader::compares_differently(const plan::Node& node) const {
  const ComparedColumns compared = compared_columns(node);
  if (compared.empty()) return false;
  std::vector<ColumnPtr> values;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const std::optional<Rows> rows = kept_rows(node, i);
    for (size_t place = 0; rows && place < rows->columns.size(); ++place) {
      const plan::ColumnId column = node.inputs[i].columns[place].id;
      if (compared.grouped.contains(column) || compared.sorted.contains(column))
        values.push_back(rows->columns[place]);
    }
  }
  if (values.empty()) values = kept_values(node);
  return compared.sorted.empty() ? have_become_equal(values) : have_changed_order(values);
}

std::optional<Rows> RelationReader::scan(const plan::Node& node) const {
  const plan::Scan& scan = *node.as<plan::Scan>();
  if (!surroundings_.input_contents) return std::nullopt;
  const std::optional<Rows> rows = surroundings_.input_contents(scan.input);
  if (!rows) return std::nullopt;
  return rows->pick_columns(scan.ordinals);
}

std::optional<Rows> RelationReader::read_groups(const plan::Node& node) const {
  if (is_summarised(node)) return std::nullopt;
  const plan::Aggregate& aggregate = *node.as<plan::Aggregate>();
  GroupTable groups(group_shape(aggregate, node.input()));
  const StateTables state = groups.tables();
  for (const StateTable& table : state) {
    for (const Rows& part : tables_.find(node.id, table.role)->parts) {
      if (part.count > 0) table.restore(with_types(part, table.schema));
    }
  }
  for (const StateTable& table : state) {
    if (table.finish) table.finish();
  }
  std::vector<GroupId> shown = groups.in_key_order();
  std::erase_if(shown,
                [&](GroupId group) { return !aggregate.keys.empty() && groups.row_count(group) == 0; });
  RowErrors errors;
  const Rows rows = groups.read(shown, errors);
  return rows.gather(rows_without(errors, rows.count));
}

Rows RelationReader::without_held_changes(const plan::Node& hold, const Rows& input) const {
  CountedRows shown(plan::types_of(hold.columns), true);
  for (const Slot slot : shown.find_or_add(input)) ++shown.count(slot);
  const Rows held = tables_.find(hold.id, "rows")->rows();
  const std::vector<Slot> slots = shown.find_or_add(first_columns(held, hold.columns.size()));
  for (size_t row = 0; row < held.count; ++row)
    shown.count(slots[row]) -= held.columns.back()->values<int64_t>()[row];
  return shown.contents();
}

}  // namespace weir::format1
