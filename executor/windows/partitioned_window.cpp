#include "executor/windows/partitioned_window.h"

#include "executor/operators/ordering.h"

namespace weir {

PartitionedWindow::PartitionedWindow(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      window_(*node.as<plan::Window>()),
      size_(window_.size),
      one_row_a_step_(node.input().properties.one_row_a_step),
      store_(plan::types_of(node.columns), key_of(plan::indexes_of(node.columns, window_.partition))) {}

void PartitionedWindow::consume(Batch round) {
  Changes changes = slide(one_row_a_step_ ? round : sorted_within_steps(round));
  if (window_.final_only) {
    emit(final_batch(round.boundary == Boundary::Query ? store_.contents() : store_.read({}), round));
  } else {
    emit(changes.finish(store_.read(changes.rows), round.timeline, round.boundary));
  }
  store_.free_popped();
}

void PartitionedWindow::take_concession(Changes& changes) {
  const int64_t before = std::exchange(size_, std::min(window_.size, context_.concessions.window_rows));
  for (Slot partition = 0; size_ < before && partition < store_.partition_end(); ++partition) {
    for (; store_.size(partition) > size_; ++context_.rows_given_up)
      changes.add(store_.pop(partition), -1, 0);
  }
}

Changes PartitionedWindow::slide(const Batch& round) {
  const std::vector<Slot> slots = store_.store(round.rows);
  const std::vector<Slot> partitions = store_.partitions_of(round.rows);
  Changes changes;
  changes.reserve(2 * round.size());
  take_concession(changes);
  std::vector<Slot> forgotten;
  for (size_t row = 0; row < round.size(); ++row) {
    const Slot partition = partitions[row];
    const StepIndex step = round.step_of(row);
    if (round.diff_of(row) == kForget) {
      while (store_.size(partition) > 0) changes.add(store_.pop(partition), -1, step);
      store_.discard(slots[row]);
      forgotten.push_back(partition);
      continue;
    }
    if (store_.size(partition) == size_) {
      changes.add(store_.pop(partition), -1, step);
      if (size_ < window_.size) ++context_.rows_given_up;
    }
    store_.push(partition, slots[row]);
    changes.add(slots[row], 1, step);
  }
  for (const Slot partition : forgotten) store_.free_if_empty(partition);
  return changes;
}

}  // namespace weir
