#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/columns/rows.h"
#include "common/columns/timeline.h"

namespace weir {

// What ends with a batch. Input is cut into rounds; on each edge of a query a round is one batch or
// more, which share a timeline. A step may go on in the round's next batch.
enum class Boundary : uint8_t { None, Round, Query };

// The diff of a row that only names a key, whose state the next operator is to drop.
inline constexpr int8_t kForget = 0;

// Rows that are added or removed, in step order. A batch is immutable, and cheap to copy.
struct Batch {
  // A batch that adds all of `rows` in one step.
  static Batch in_step(Rows rows, TimelinePtr timeline, StepIndex step = 0);

  size_t size() const { return rows.count; }
  bool ends_round() const { return boundary != Boundary::None; }
  StepIndex step_of(size_t row) const { return (*steps)[row]; }
  int8_t diff_of(size_t row) const { return diffs ? (*diffs)[row] : int8_t{1}; }
  // The first row from `row` on that is of another step.
  size_t end_of_step(size_t row) const {
    const StepIndex step = step_of(row);
    while (++row < size() && step_of(row) == step) continue;
    return row;
  }

  Batch with_rows(Rows other) const;
  // `selection` must keep the rows in step order.
  Batch gather(std::span<const RowIndex> selection) const;
  Batch slice(size_t first, size_t count) const;
  // Steps [first, end) and their rows, as a round of their own.
  Batch slice_steps(StepIndex first, StepIndex end) const;
  // The same rows on another timeline, where step i has become step moved_to[i].
  Batch moved(TimelinePtr other, std::span<const StepIndex> moved_to) const;
  size_t bytes() const;

  Rows rows;
  TimelinePtr timeline;
  std::shared_ptr<const std::vector<StepIndex>> steps;  // for each row
  std::shared_ptr<const std::vector<int8_t>> diffs;     // 1, -1 or kForget for each row; null if all are 1
  Boundary boundary = Boundary::Round;
};

// Joins batches that are in step order. If they are of several rounds, their timelines are joined too.
Batch concatenate(std::span<const Batch> parts);

// An operator's output as it is worked out: which rows come or go, and in which steps.
struct Changes {
  void add(RowIndex row, int8_t diff, StepIndex step) {
    rows.push_back(row);
    diffs.push_back(diff);
    steps.push_back(step);
  }
  void reserve(size_t count);
  size_t size() const { return rows.size(); }
  // Makes the batch, and leaves this empty. `values` has a row for each change.
  Batch finish(Rows values, TimelinePtr timeline, Boundary boundary);

  Selection rows;
  std::vector<int8_t> diffs;
  std::vector<StepIndex> steps;
};

}  // namespace weir
