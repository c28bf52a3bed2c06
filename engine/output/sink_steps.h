#pragma once

#include "common/columns/batch.h"
#include "connectors/sink.h"
#include "planner/logical/plan.h"

namespace weir {

// What a connector needs done to its query's rows.
struct SinkShape {
  std::vector<size_t> key;
  bool has_diffs = false;
};

// Throws 42701 unless a destination can tell the columns, and `weir_diff` if it gets that, by their names.
void require_distinct_names(const Schema& columns, bool has_diffs);

// Whether it says in what order the rows of a step come.
bool orders_its_steps(const plan::Plan& plan);
// With the rows of each step in an order that depends on them alone, removals first.
Batch in_fixed_order(const Batch& batch);

// The rows with `weir_diff` in front.
Rows with_diffs(const Batch& batch);

// Each step of the batches has rows. A removal is left out if its step adds the same key.
SinkSteps to_sink_steps(std::span<const Batch> batches, int64_t before, const SinkShape& shape);

}  // namespace weir
