#include "executor/operators/aggregate.h"

#include <algorithm>
#include <utility>

#include "executor/expressions/function_library.h"

namespace weir {
namespace {

// The order in which `node` takes back those of its rows that agree in `keys`.
Retraction retraction_of(const plan::Node& node, std::vector<plan::ColumnId> keys) {
  if (!node.properties.retracts) return Retraction::None;
  if (const auto* window = node.as<plan::Window>()) {
    const auto is_key = [&](plan::ColumnId column) { return std::ranges::count(keys, column) > 0; };
    return std::ranges::all_of(window->partition, is_key) ? Retraction::OldestFirst : Retraction::Any;
  }
  if (const auto* project = node.as<plan::Project>()) {
    for (const size_t place : plan::indexes_of(node.columns, std::exchange(keys, {}))) {
      if (project->exprs[place].kind == plan::ExprKind::Column) keys.push_back(project->exprs[place].id);
    }
  } else if (!node.as<plan::Filter>()) {
    return Retraction::Any;
  }
  return retraction_of(node.input(), std::move(keys));
}

}  // namespace

// The rows to emit are decided first, from the groups' row counts. Each aggregate call then runs through
// the batch once, and fills in its column as it goes.
struct Aggregate::Script {
  explicit Script(std::vector<GroupId> row_groups)
      : groups(std::move(row_groups)), before(groups.size(), kNoRow), after(groups.size(), kNoRow) {
    output.reserve(2 * groups.size());
  }

  void remove_before(size_t row, StepIndex step) {
    before[row] = output.size();
    output.add(groups[row], -1, step);
  }
  void add_after(size_t row, StepIndex step) {
    after[row] = output.size();
    output.add(groups[row], 1, step);
  }

  std::vector<GroupId> groups;
  std::vector<RowIndex> before;
  std::vector<RowIndex> after;
  Changes output;
};

Accumulators::Call locate_call(const plan::AggregateCall& call, const plan::Columns& input) {
  const std::vector<size_t> args = plan::indexes_of(input, call.args);
  std::vector<Type> types = call.merges_states_of.value_or(plan::types_at(input, args));
  Accumulators::Call located = call_of(*call.function, types.empty() ? Type() : types[0], call.settings);
  located.arg_types = std::move(types);
  located.merges_states = call.merges_states_of.has_value();
  located.args = args;
  if (call.filter) located.filter = plan::index_of(input, *call.filter);
  located.distinct = call.distinct;
  located.remembers_spelling = call.remembers_spelling;
  return located;
}

GroupTable::Shape group_shape(const plan::Aggregate& aggregate, const plan::Node& input) {
  GroupTable::Shape shape{.keys = plan::indexes_of(input.columns, aggregate.keys),
                          .retraction = retraction_of(input, aggregate.keys)};
  for (const size_t key : shape.keys) shape.key_types.push_back(input.columns[key].type);
  for (const plan::AggregateCall& call : aggregate.calls)
    shape.calls.push_back(locate_call(call, input.columns));
  return shape;
}

Aggregate::Aggregate(QueryContext& context, const plan::Node& node)
    : BatchOperator(context),
      is_grouped_(!node.as<plan::Aggregate>()->keys.empty()),
      final_only_(node.as<plan::Aggregate>()->final_only),
      retracts_(node.input().properties.retracts),
      in_windows_(node.properties.in_windows),
      table_(group_shape(*node.as<plan::Aggregate>(), node.input())) {}

void Aggregate::consume(Batch batch) {
  if (!table_.is_shrunk_to(context_.concessions.halvings)) shrink_to(context_.concessions.halvings, batch);
  split_at_forgets(batch, [&](const Batch& run) { fold(run); }, [&](const Batch& run) { forget(run); });
  has_groups_ |= batch.size() > 0;
  if (!in_windows_ || !batch.ends_round()) return;
  const std::vector<GroupId> all = row_range(0, has_groups_ ? table_.slot_end() : 0);
  has_groups_ = false;
  for (const GroupId group : all) table_.row_count(group) = 0;
  table_.free_empty(all);
}

void Aggregate::shrink_to(int halvings, const Batch& batch) {
  const std::vector<GroupId> groups =
      final_only_ || in_windows_ ? std::vector<GroupId>() : table_.in_key_order();
  const auto show_all = [&](int8_t diff) {
    Changes output;
    for (const GroupId group : groups) {
      if (has_row(group)) output.add(group, diff, 0);
    }
    RowErrors errors;
    Rows rows = table_.read(output.rows, errors);
    emit(without_failed(output.finish(std::move(rows), batch.timeline, Boundary::None), std::move(errors)));
  };
  show_all(-1);
  table_.shrink_to(halvings);
  show_all(1);
}

void Aggregate::forget(const Batch& keys) {
  if (open_step_) close_open(keys, *open_step_, Boundary::None);
  const std::vector<GroupId> groups = table_.find_or_add(keys.rows);
  Changes output;
  for (size_t row = 0; row < keys.size(); ++row) {
    if (std::exchange(table_.row_count(groups[row]), 0) > 0) output.add(groups[row], -1, keys.step_of(row));
  }
  RowErrors errors;
  Rows rows = table_.read(output.rows, errors);
  emit(without_failed(output.finish(std::move(rows), keys.timeline, keys.boundary), std::move(errors)));
  table_.free_empty(groups);
}

void Aggregate::fold(const Batch& batch) {
  if (batch.timeline->front().kind == StepKind::Initial && !open_step_) {
    open_step_ = 0;
    if (!is_grouped_) {
      open_groups_ = table_.find_or_add(Rows{.count = 1});
      last_touch_ = {0};
    }
  }
  if (final_only_) {
    fold_open(batch);
    if (batch.boundary == Boundary::Query) {
      close_open(batch, batch.timeline->size() - 1, batch.boundary);
    } else {
      RowErrors none;
      emit(final_batch(table_.read({}, none), batch));
    }
    return;
  }

  // The batch is the rest of an open step, then whole steps, then the start of a step that may go on.
  const std::vector<StepIndex>& steps = *batch.steps;
  size_t first = 0;
  if (open_step_) {
    first = std::ranges::upper_bound(steps, *open_step_) - steps.begin();
    fold_open(batch.slice(0, first));
    if (first == batch.size() && !batch.ends_round()) return;
    close_open(batch, *open_step_, Boundary::None);
  }
  const size_t end =
      batch.ends_round() ? batch.size() : std::ranges::lower_bound(steps, steps.back()) - steps.begin();
  fold_steps(batch.slice(first, end - first));
  if (end < batch.size()) {
    open_step_ = steps.back();
    fold_open(batch.slice(end, batch.size() - end));
  }
}

void Aggregate::fold_steps(const Batch& batch) {
  Script script(table_.find_or_add(batch.rows));
  last_touch_.resize(table_.slot_end(), kNoRow);
  for (size_t first = 0, end = 0; first < batch.size(); first = end) {
    const StepIndex step = batch.step_of(first);
    end = first + 1;
    if (end < batch.size() && batch.step_of(end) == step) {
      end = batch.end_of_step(first);
      script_step(batch, first, end, script);
      continue;
    }
    const GroupId group = script.groups[first];
    if (has_row(group)) script.remove_before(first, step);
    table_.row_count(group) += batch.diff_of(first);
    if (has_row(group)) script.add_after(first, step);
  }
  run(batch, script);
  if (is_grouped_ && retracts_) table_.free_empty(script.groups);
}

void Aggregate::script_step(const Batch& batch, size_t first, size_t end, Script& script) {
  const StepIndex step = batch.step_of(first);
  for (size_t row = first; row < end; ++row) {
    const GroupId group = script.groups[row];
    if (last_touch_[group] == kNoRow && has_row(group)) script.remove_before(row, step);
    last_touch_[group] = row;
    table_.row_count(group) += batch.diff_of(row);
  }
  for (size_t row = first; row < end; ++row) {
    const GroupId group = script.groups[row];
    if (last_touch_[group] != row) continue;
    last_touch_[group] = kNoRow;
    if (has_row(group)) script.add_after(row, step);
  }
}

void Aggregate::fold_open(const Batch& batch) {
  Script script(table_.find_or_add(batch.rows));
  last_touch_.resize(table_.slot_end(), kNoRow);
  const size_t rows_at_once = is_grouped_ || batch.diffs ? 1 : batch.size();
  for (size_t row = 0; row < batch.size(); row += rows_at_once) {
    const GroupId group = script.groups[row];
    if (last_touch_[group] == kNoRow) {
      if (has_row(group)) script.remove_before(row, batch.step_of(row));
      last_touch_[group] = row;
      open_groups_.push_back(group);
    }
    table_.row_count(group) += batch.diff_of(row) * static_cast<int64_t>(rows_at_once);
  }
  Batch unfinished = batch;
  unfinished.boundary = Boundary::None;
  run(unfinished, script);
}

void Aggregate::close_open(const Batch& batch, StepIndex step, Boundary boundary) {
  Changes output;
  for (const GroupId group : open_groups_) {
    last_touch_[group] = kNoRow;
    if (has_row(group)) output.add(group, 1, step);
  }
  RowErrors errors;
  Rows rows = table_.read(output.rows, errors);
  emit(without_failed(output.finish(std::move(rows), batch.timeline, boundary), std::move(errors)));
  if (is_grouped_) table_.free_empty(open_groups_);
  open_groups_.clear();
  open_step_.reset();
}

void Aggregate::run(const Batch& batch, Script& script) {
  RowErrors errors;
  Rows rows = table_.fold(batch, script.groups, {script.before, script.after, script.output.rows}, errors);
  emit(without_failed(script.output.finish(std::move(rows), batch.timeline, batch.boundary),
                      std::move(errors)));
}

}  // namespace weir
