#include "upgrade/plans/table_conversion.h"

#include <algorithm>

#include "executor/state/keys.h"
#include "executor/state/row_builder.h"
#include "executor/state/state_table.h"
#include "planner/binder/binder.h"
#include "upgrade/plans/byte_comparison.h"
#include "upgrade/plans/call_conversion.h"
#include "upgrade/plans/kept_rows.h"
#include "upgrade/plans/node_parts.h"
#include "upgrade/plans/operator_runs.h"

namespace weir::format1 {
namespace {

using plan::Node;

constexpr std::string_view kLacksRows = "the rows that it would have to work through again";
constexpr std::string_view kLacksColumn = "a column that the query now needs";

bool passes_rows_through(const Node& node) {
  const auto* window = node.as<plan::Window>();
  return node.as<plan::Filter>() || node.as<plan::Project>() || node.as<plan::Expand>() ||
         node.as<plan::Net>() || node.as<plan::Sort>() ||
         (window && window->kind == plan::Window::Kind::Unbounded);
}

bool is_look_up(const Node& node) {
  const auto* join = node.as<plan::Join>();
  return join && join->method != plan::Join::Method::Symmetric;
}

// Whether its state depends only on what its inputs hold now.
bool follows_relation(const Node& node) {
  if (is_look_up(node) || node.as<plan::Snapshots>()) return true;
  return !node.properties.is_stream && !node.properties.in_windows && !node.as<plan::Window>() &&
         !node.as<plan::ClosingWindow>() && !node.as<plan::Expire>() && !is_summarised(node);
}

// Whether it has dropped the rows that its order put last.
bool keeps_only_top_rows(const Node& node) {
  const auto* over = node.as<plan::Over>();
  return (node.as<plan::TopN>() || (over && over->top)) && !node.input().properties.retracts;
}

std::map<size_t, std::vector<const Node*>> operators_by_kind(const Node& root) {
  std::map<size_t, std::vector<const Node*>> operators;
  for_each_node(root, [&](const Node& node) {
    if (!passes_rows_through(node)) operators[node.operation.index()].push_back(&node);
  });
  return operators;
}

const Node* feeder_root(const Node& root, size_t input) {
  const Node* last = nullptr;
  for_each_node(root, [&](const Node& node) {
    if (node.id == kFirstFeederId + input) last = &node;
  });
  return last;
}

// The rows of a stream that wait for the watermark, with the columns that another plan needs of it.
std::optional<Rows> with_ordinals(const Rows& rows, const plan::Input& old, const plan::Input& input) {
  std::vector<size_t> places;
  for (const size_t ordinal : input.ordinals) {
    places.push_back(std::ranges::find(old.ordinals, ordinal) - old.ordinals.begin());
    if (places.back() == old.ordinals.size()) return std::nullopt;
  }
  return side_by_side(rows.pick_columns(places), columns_from(rows, old.ordinals.size()));
}

bool has_rows(const SavedTable* table) {
  return table && std::ranges::any_of(table->parts, [](const Rows& part) { return part.count > 0; });
}

}  // namespace

SqlError cannot_convert(std::string_view what) {
  return SqlError(sqlstate::kNotInPrerequisiteState,
                  "the query cannot go on from the state that Weir 0.1 saved for it")
      .with_detail(fmt::format("A rule that it follows has changed, and that state lacks {}.", what))
      .with_hint("Start it again with CREATE OR REPLACE.");
}

TableConversion::TableConversion(const Node& released, const Node& current, TableSet& from, TableSet& to,
                                 const Surroundings& surroundings)
    : released_(released),
      current_(current),
      from_(from),
      to_(to),
      surroundings_(surroundings),
      origins_(released, current),
      old_relations_(from, surroundings, RelationReader::Version::Released),
      relations_(to, surroundings, RelationReader::Version::Current) {
  // No rule reorders operators, but one may add or remove a ranking or a window function.
  auto old_operators = operators_by_kind(released);
  for (const auto& [kind, operators] : operators_by_kind(current)) {
    const std::vector<const Node*>& old = old_operators[kind];
    for (size_t i = 0; i < operators.size(); ++i)
      counterparts_[operators[i]] = old.size() == operators.size() ? old[i] : nullptr;
  }
}

void TableConversion::convert_source(const plan::Plan& released, const plan::Plan& current) {
  if (released.is_ordered != current.is_ordered) throw cannot_convert("the order of its rows");
  for (SavedTable& table : to_.tables) {
    if (table.header.operator_id == kSourceOperator)
      table.parts = from_.find(kSourceOperator, table.header.role)->parts;
  }
  for (size_t i = 0; i < current.inputs.size(); ++i) {
    SavedTable* waiting = to_.find(kSourceOperator, fmt::format("waiting rows {}", i));
    if (!has_rows(waiting)) continue;
    const Node* feeder = feeder_root(current_, i);
    const Rows old_rows = from_.find(kSourceOperator, waiting->header.role)->rows();
    const std::optional<Rows> rows = feeder
                                         ? with_current_columns(old_rows, *feeder, *feeder_root(released_, i))
                                         : with_ordinals(old_rows, released.inputs[i], current.inputs[i]);
    if (!rows) throw cannot_convert(kLacksColumn);
    waiting->parts = {*rows};
  }
}

bool TableConversion::convert_operators() { return convert_input(current_, &released_); }

TableConversion::Segment TableConversion::segment_from(const Node& top) const {
  Segment segment{.below = &top};
  for (; passes_rows_through(*segment.below); segment.below = &segment.below->input()) {
    const Node& node = *segment.below;
    segment.has_changed_expressions |= has_changed_expressions(node);
    const auto* filter = node.as<plan::Filter>();
    if (!filter) continue;
    const std::vector<plan::Expr> tests = plan::conjuncts_of(filter->predicate);
    for (size_t t = 0; t < tests.size(); ++t) {
      // The count of passing rows is filled in so that it drops no row that has been emitted.
      if (!tests[t].any([](const plan::Expr& part) { return part.name == kPassingRows; }))
        segment.tests.insert(origins_.tests_of(node)[t]);
    }
  }
  return segment;
}

bool TableConversion::convert_input(const Node& node, const Node* old) {
  const Segment segment = segment_from(node);
  const bool has_changed_below = convert(*segment.below);
  if (!node.properties.retracts) return false;
  if (has_changed_below || segment.has_changed_expressions || !old) return true;
  const Segment old_segment = segment_from(*old);
  return segment.tests != old_segment.tests || counterparts_.at(segment.below) != old_segment.below;
}

bool TableConversion::convert(const Node& node) {
  if (node.inputs.empty() || node.id >= kFirstFeederId) return false;
  const Node* old = counterparts_.at(&node);
  std::vector<bool> changed;
  for (size_t i = 0; i < node.inputs.size(); ++i)
    changed.push_back(convert_input(node.inputs[i], old ? &old->inputs[i] : nullptr));
  const bool has_changed_input = std::ranges::count(changed, true) > 0;

  if (node.as<plan::Union>() || node.as<plan::ToStream>()) return has_changed_input;
  // What a Hold was to emit becomes a part of the correction.
  if (node.as<plan::Hold>() && (has_changed_input || !old || !has_same_columns(node.input(), old->input()))) {
    for (const std::string_view role : {"due times", "steps"}) {
      if (old) to_.find(node.id, role)->parts = from_.find(old->id, role)->parts;
    }
    return true;
  }
  if (follows_relation(node)) return convert_relation(node, old, changed);
  // Above a closing window, only a join keeps anything from one round to the next.
  if (node.properties.in_windows && !node.as<plan::ClosingWindow>() && !node.as<plan::Join>()) return false;
  if (!old || has_changed_input) throw cannot_convert(kLacksRows);
  if (node.as<plan::Window>()) return convert_window(node, *old);
  convert_stream_operator(node, *old);
  return false;
}

bool TableConversion::convert_relation(const Node& node, const Node* old,
                                       const std::vector<bool>& changed_inputs) {
  const bool is_aggregate = node.as<plan::Aggregate>() != nullptr;
  const bool retracts = node.input().properties.retracts;
  const bool has_same_inputs = old && std::ranges::count(changed_inputs, true) == 0;
  const bool is_as_before = has_same_inputs && works_as_before(node, *old);
  // Over a sliding window, min and max have dropped the values that could not win by their bytes.
  const bool may_lack_values = is_aggregate && retracts && !compared_columns(node).sorted.empty();

  std::vector<Rows> inputs;
  for (size_t i = 0; (!is_as_before || may_lack_values) && i < node.inputs.size(); ++i) {
    if (std::optional<Rows> rows = input_rows(node, changed_inputs[i] ? nullptr : old, i))
      inputs.push_back(std::move(*rows));
  }
  if (inputs.size() == node.inputs.size()) {
    if (node.as<plan::Snapshots>() && old) carry(node, *old);
    rebuild(node, inputs);
    return true;
  }
  // What has been aggregated of a stream stays as it is. Restoring merges the groups that have become equal.
  if (!is_as_before && !(has_same_inputs && is_aggregate && !retracts)) throw cannot_convert(kLacksRows);
  carry(node, *old);
  return !is_as_before;
}

bool TableConversion::convert_window(const Node& node, const Node& old) {
  if (role_of_input_rows(node, 0) != role_of_input_rows(old, 0)) throw cannot_convert(kLacksRows);
  carry(node, old);
  const std::optional<Rows> rows = relations_.kept_rows(node, 0);
  if (!rows || !old_relations_.compares_differently(old)) return false;
  // Partitions that have become one may have too many rows between them.
  rebuild(node, {*rows});
  return true;
}

void TableConversion::convert_stream_operator(const Node& node, const Node& old) {
  const auto* closing = node.as<plan::ClosingWindow>();
  bool has_conflicts = false;
  if (closing && !node.properties.retracts) {
    // Two groups of one window can be merged, but not two sessions or counts that are in progress.
    const plan::ColumnSet grouped = compared_columns(node).grouped;
    has_conflicts =
        closing->kind != plan::ClosingWindow::Kind::Time &&
        std::ranges::any_of(closing->partition, [&](plan::ColumnId key) { return grouped.contains(key); }) &&
        have_become_equal(old_relations_.kept_values(old));
  } else if (!node.as<plan::Join>() && !node.as<plan::Expire>()) {
    has_conflicts = old_relations_.compares_differently(old);
  }
  if (has_conflicts)
    throw cannot_convert("what it would hold had it compared JSONB and arrays by their values");
  if (node.as<plan::Over>() && !has_same_order(node, old)) throw cannot_convert(kLacksRows);
  carry(node, old);
  if (node.as<plan::Over>() && !take_spellings_from_frames(node, to_))
    throw cannot_convert("the spelling in which each DISTINCT value was added");
}

// Stamps do not count, since all the old rows have the same one.
bool TableConversion::has_same_columns(const Node& node, const Node& old) const {
  Origins columns = origins_.of(node);
  std::erase_if(columns, [&](Origin origin) { return origins_.is_stamp(origin); });
  return columns == origins_.of(old);
}

bool TableConversion::has_same_order(const Node& node, const Node& old) const {
  const auto order_of = [&](const Node& ranking) {
    const auto* over = ranking.as<plan::Over>();
    std::vector<std::tuple<Origin, bool, bool>> order;
    for (const plan::SortKey& key : over ? over->order : ranking.as<plan::TopN>()->order)
      order.emplace_back(origins_.of_input(ranking, key.column), key.descending, key.nulls_first);
    return order;
  };
  const auto* over = node.as<plan::Over>();
  return order_of(node) == order_of(old) && (!over || over->method == old.as<plan::Over>()->method);
}

bool TableConversion::works_as_before(const Node& node, const Node& old) const {
  if (!is_look_up(node) && (old_relations_.compares_differently(old) || has_changed_expressions(node)))
    return false;
  if (node.as<plan::Aggregate>()) {
    const CallConversion calls(old, node, origins_);
    return node.input().properties.retracts ? calls.can_retract_old_rows() : calls.is_complete();
  }
  // A relation's sample is drawn by all the values of each row.
  if (node.as<plan::Sample>()) return origins_.of(node.input()) == origins_.of(old.input());
  if ((node.as<plan::TopN>() || node.as<plan::Over>()) && !has_same_order(node, old)) return false;
  if (node.as<plan::Over>() && !has_same_columns(node, old)) return false;
  for (size_t i = is_look_up(node) ? 1 : 0; i < node.inputs.size(); ++i) {
    const Node& input = node.inputs[i];
    if (!has_same_columns(input, old.inputs[i]) ||
        segment_from(input).tests != segment_from(old.inputs[i]).tests)
      return false;
  }
  return origins_.tests_of(node) == origins_.tests_of(old);
}

// `old` is null if the rows that it keeps are not those of the input any more.
std::optional<Rows> TableConversion::input_rows(const Node& node, const Node* old, size_t input) const {
  const Node& source = node.inputs[input];
  if (is_look_up(node) && input == 0) return Rows::empty(plan::types_of(source.columns));
  if (old && (!keeps_only_top_rows(*old) || has_same_order(node, *old))) {
    const std::optional<Rows> kept = old_relations_.kept_rows(*old, input);
    if (std::optional<Rows> rows =
            kept ? with_current_columns(*kept, source, old->inputs[input]) : std::nullopt)
      return rows;
  }
  return relations_.contents(source);
}

void TableConversion::rebuild(const Node& node, const std::vector<Rows>& inputs) {
  for (SavedTable& table : run_operator(node, inputs, surroundings_.functions).tables.tables) {
    // The times at which RSTREAM is due have nothing to do with its rows.
    if (table.header.operator_id == node.id && (!node.as<plan::Snapshots>() || table.header.role == "rows"))
      to_.find(node.id, table.header.role)->parts = std::move(table.parts);
  }
}

void TableConversion::carry(const Node& node, const Node& old) {
  for (SavedTable& table : to_.tables) {
    if (table.header.operator_id != node.id) continue;
    const SavedTable* saved = from_.find(old.id, table.header.role);
    table.parts = saved ? saved->parts : std::vector<Rows>();
  }
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const std::string_view role = role_of_input_rows(node, i);
    if (role != role_of_input_rows(old, i)) throw cannot_convert(kLacksRows);
    const SavedTable* saved = from_.find(old.id, role);
    if (!has_rows(saved)) continue;
    const std::optional<Rows> rows = with_current_columns(saved->rows(), node.inputs[i], old.inputs[i]);
    if (!rows) throw cannot_convert(kLacksColumn);
    to_.find(node.id, role)->parts = {*rows};
  }
  if (node.as<plan::ClosingWindow>() && !aggregate_of(node) && !aggregate_of(old))
    carry_buffered_rows(node, old);
  if (!aggregate_of(node) && !aggregate_of(old)) return;
  if (!aggregate_of(node) || !aggregate_of(old)) throw cannot_convert(kLacksRows);
  const CallConversion calls(old, node, origins_);
  if (!calls.is_complete()) throw cannot_convert("an aggregate that the query now needs");
  if (!calls.is_trivial()) calls.convert(from_, to_);
  calls.drop_groups_without_rows(from_, to_);
}

// Each row of the table has its window's name, a number if it is in several windows, and the input's columns.
// Those are NULL but for the first time that a partition has that number.
void TableConversion::carry_buffered_rows(const Node& window, const Node& old) {
  const Rows rows = from_.find(old.id, "rows")->rows();
  if (rows.count == 0) return;
  const plan::ClosingWindow& spec = *window.as<plan::ClosingWindow>();
  const size_t number = rows.columns.size() - old.input().columns.size() - 1;
  std::vector<size_t> identity =
      first_places(spec.kind == plan::ClosingWindow::Kind::Time ? 0 : spec.partition.size());
  identity.push_back(number);
  const Keys keys(rows, key_of(identity));
  std::map<std::string_view, RowIndex> first_rows;
  Selection sources = row_range(0, rows.count);
  for (RowIndex& row : sources) {
    if (!rows.columns[number]->is_null(row)) row = first_rows.try_emplace(keys[row], row).first->second;
  }

  const Rows values_first =
      side_by_side(columns_from(rows, number + 1).gather(sources), first_columns(rows, number + 1));
  const std::optional<Rows> converted = with_current_columns(values_first, window.input(), old.input());
  if (!converted) throw cannot_convert(kLacksColumn);
  // A row that has been emitted must be there to be taken back.
  if (window.properties.retracts && converted->count < rows.count) throw cannot_convert(kLacksRows);
  const size_t width = window.input().columns.size();
  to_.find(window.id, "rows")->parts = {
      side_by_side(columns_from(*converted, width), first_columns(*converted, width))};
}

// It also drops the rows that fail a test which has moved below the operator that keeps them.
std::optional<Rows> TableConversion::with_current_columns(const Rows& rows, const Node& node,
                                                          const Node& old) const {
  std::set<Origin> new_tests = segment_from(node).tests;
  for (const Origin test : segment_from(old).tests) new_tests.erase(test);
  return KeptRows(current_, origins_, surroundings_.functions).convert(rows, node, old, new_tests);
}

}  // namespace weir::format1
