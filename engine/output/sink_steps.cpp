#include "engine/output/sink_steps.h"

#include <algorithm>
#include <set>
#include <utility>

#include "executor/operators/ordering.h"
#include "executor/state/key_table.h"

namespace weir {
namespace {

void apply_key(const std::vector<size_t>& key, const std::vector<bool>& removes, SinkSteps& steps) {
  KeyTable keys;
  const std::vector<Slot> slots = keys.find_or_add(Keys(steps.rows, key_of(key)));
  // The last step that adds each key, and its last row.
  std::vector<size_t> added_in(keys.slot_end(), SIZE_MAX);
  std::vector<size_t> last_row(keys.slot_end());
  std::vector<RowIndex> replaced_row(keys.slot_end(), kNoRow);
  Selection kept;
  Selection formers;
  for (size_t step = 0, first = 0; step < steps.ends.size(); ++step) {
    const size_t end = steps.ends[step];
    for (size_t row = first; row < end; ++row) {
      if (!removes[row]) added_in[slots[row]] = step;
    }
    for (size_t row = first; row < end; ++row) {
      if (removes[row] && added_in[slots[row]] == step) replaced_row[slots[row]] = row;
    }
    for (size_t row = first; row < end; ++row) {
      if (removes[row] && added_in[slots[row]] == step) continue;
      kept.push_back(row);
      last_row[slots[row]] = row;
      const RowIndex replaced = std::exchange(replaced_row[slots[row]], kNoRow);
      formers.push_back(replaced == kNoRow ? row : replaced);
    }
    steps.ends[step] = kept.size();
    first = end;
  }
  for (const RowIndex row : kept) {
    steps.deletes.push_back(removes[row]);
    steps.is_overwritten.push_back(last_row[slots[row]] != row);
  }
  steps.former_keys = steps.rows.pick_columns(key).gather(formers);
  steps.rows = steps.rows.gather(kept);
}

}  // namespace

void require_distinct_names(const Schema& columns, bool has_diffs) {
  std::set<std::string_view> names;
  for (const Field& column : columns) {
    if (has_diffs && column.name == "weir_diff") {
      throw SqlError(sqlstate::kDuplicateColumn, "column \"weir_diff\" would hide the one that the sink adds")
          .with_hint("Give the column another name with AS.");
    }
    if (names.insert(column.name).second) continue;
    throw SqlError(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once", column.name)
        .with_hint("Give each column a name of its own with AS.");
  }
}

bool orders_its_steps(const plan::Plan& plan) {
  const plan::Node* node = &plan.root;
  while (node->as<plan::Project>() || node->as<plan::Filter>() || node->as<plan::ToStream>())
    node = &node->input();
  return node->as<plan::Sort>() != nullptr;
}

Batch in_fixed_order(const Batch& batch) {
  if (std::ranges::adjacent_find(*batch.steps) == batch.steps->end()) return batch;
  Batch sorted = sorted_within_steps(batch.with_rows(with_diffs(batch)));
  sorted.rows.columns.erase(sorted.rows.columns.begin());
  return sorted;
}

Rows with_diffs(const Batch& batch) {
  Column diffs(TypeId::Integer, batch.size());
  for (size_t row = 0; row < batch.size(); ++row) diffs.values<int64_t>()[row] = batch.diff_of(row);
  return side_by_side({{share(std::move(diffs))}, batch.size()}, batch.rows);
}

SinkSteps to_sink_steps(std::span<const Batch> batches, int64_t before, const SinkShape& shape) {
  SinkSteps steps{.before = before};
  std::vector<Rows> parts;
  std::vector<bool> removes;
  for (const Batch& batch : batches) {
    for (size_t row = 0; row < batch.size();)
      steps.ends.push_back(removes.size() + (row = batch.end_of_step(row)));
    for (size_t row = 0; row < batch.size(); ++row) removes.push_back(batch.diff_of(row) < 0);
    parts.push_back(shape.has_diffs ? with_diffs(batch) : batch.rows);
  }
  steps.rows = concatenate(parts);
  if (!shape.key.empty()) apply_key(shape.key, removes, steps);
  return steps;
}

}  // namespace weir
