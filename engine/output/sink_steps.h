#pragma once

#include "common/columns/batch.h"
#include "connectors/sink.h"
#include "planner/logical/plan.h"

namespace weir {

// The form in which a sink's connector takes rows: by key, with a `weir_diff` column, or as they are.
struct SinkShape {
  std::vector<size_t> key;
  bool has_diffs = false;
};

// Throws 42701 unless a destination can tell the columns, and `weir_diff` if it gets that, by their names.
void require_distinct_names(const Schema& columns, bool has_diffs);

// Whether the plan itself sorts the rows of each step.
bool orders_its_steps(const plan::Plan& plan);
// Sorts the rows of each step by their values, removals first, so that their order is the same on every run.
Batch in_fixed_order(const Batch& batch);

// The rows with `weir_diff` in front.
Rows with_diffs(const Batch& batch);

// Converts batches, in which every step has rows, for a sink. With a key, a removal is left out if its step
// adds the same key.
SinkSteps to_sink_steps(std::span<const Batch> batches, int64_t before, const SinkShape& shape);

}  // namespace weir
