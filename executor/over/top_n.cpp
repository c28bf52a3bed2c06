#include "executor/over/top_n.h"

#include "executor/operators/ordering.h"

namespace weir {
namespace {

size_t end_of(const plan::TopN& top) {
  return top.limit ? static_cast<size_t>(top.skip) + static_cast<size_t>(*top.limit) : SIZE_MAX;
}

SortedPartitions::Shape ranking_shape_of(const plan::Node& node) {
  const plan::TopN& top = *node.as<plan::TopN>();
  return {.partition = key_of(plan::indexes_of(node.columns, top.partition)),
          .order = sort_layout(top.order, node.columns),
          .kept_rows = node.input().properties.retracts ? SIZE_MAX : end_of(top)};
}

}  // namespace

TopN::TopN(QueryContext& context, const plan::Node& node)
    : BatchOperator(context),
      in_windows_(node.properties.in_windows),
      first_(node.as<plan::TopN>()->skip),
      end_(end_of(*node.as<plan::TopN>())),
      partitions_(plan::types_of(node.columns), ranking_shape_of(node)) {}

void TopN::consume(Batch batch) {
  const std::vector<Slot>& partition_of = partitions_.stage(batch);
  for (size_t row = 0; row < batch.size(); ++row) {
    const Slot partition = partition_of[row];
    if (batch.diff_of(row) == kForget) {
      forget(partition, batch.step_of(row));
    } else if (batch.diff_of(row) < 0) {
      note_removed(partitions_.rows_of(partition), partitions_.remove(row), batch.step_of(row));
    } else if (!partitions_.is_dropped(row)) {
      note_added(partitions_.rows_of(partition), partitions_.add(row), batch.step_of(row));
      partitions_.trim(partition);
    }
  }
  emit(changes_.finish(partitions_.read(changes_.rows), batch.timeline, batch.boundary));
  partitions_.finish();
  if (in_windows_ && batch.ends_round()) partitions_.clear();
}

// The rows after it have moved down a place: one out of the range, and one into it.
void TopN::note_added(const RankTree& rows, SortedPartitions::Change added, StepIndex step) {
  if (added.place >= end_ || first_ == end_) return;
  if (rows.size() > end_) changes_.add(rows[end_].row, -1, step);
  if (rows.size() > first_) changes_.add(added.place >= first_ ? added.row : rows[first_].row, 1, step);
}

void TopN::note_removed(const RankTree& rows, SortedPartitions::Change removed, StepIndex step) {
  if (removed.place >= end_ || first_ == end_) return;
  if (rows.size() >= first_)
    changes_.add(removed.place >= first_ ? removed.row : rows[first_ - 1].row, -1, step);
  if (rows.size() >= end_) changes_.add(rows[end_ - 1].row, 1, step);
}

void TopN::forget(Slot partition, StepIndex step) {
  const RankTree& rows = partitions_.rows_of(partition);
  for (size_t place = first_; place < std::min(end_, rows.size()); ++place)
    changes_.add(rows[place].row, -1, step);
  partitions_.cut(partition, 0);
}

}  // namespace weir
