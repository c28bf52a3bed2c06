#include "executor/operators/set_operation.h"

#include <algorithm>
#include <utility>

namespace weir {

using SetKind = plan::SetOperation::Kind;

SetOperation::SetOperation(QueryContext& context, const plan::Node& node)
    : BatchOperator(context),
      operation_(*node.as<plan::SetOperation>()),
      in_windows_(node.properties.in_windows),
      counts_(plan::types_of(node.columns)) {}

void SetOperation::consume(Batch batch) {
  ColumnPtr is_right;
  if (operation_.kind != SetKind::Distinct) {
    is_right = batch.rows.columns.back();
    batch.rows.columns.pop_back();
  }
  const std::vector<Slot> slots = counts_.find_or_add(batch.rows);
  Changes changes;
  for (size_t row = 0; row < batch.size(); ++row) {
    const Slot slot = slots[row];
    const int64_t before = copies(slot);
    (is_right && is_right->values<bool>()[row] ? counts_.right(slot) : counts_.left(slot)) +=
        batch.diff_of(row);
    if (batch.diff_of(row) == kForget) counts_.left(slot) = counts_.right(slot) = 0;
    const int64_t change = copies(slot) - before;
    for (int64_t i = 0; i < std::abs(change); ++i) changes.add(slot, change > 0 ? 1 : -1, batch.step_of(row));
  }
  emit(changes.finish(counts_.store().read(changes.rows), batch.timeline, batch.boundary));
  for (const Slot slot : slots) counts_.free_if_unused(slot);
  if (!in_windows_) return;
  in_this_round_.insert(in_this_round_.end(), slots.begin(), slots.end());
  if (!batch.ends_round()) return;
  for (const Slot slot : std::exchange(in_this_round_, {})) {
    counts_.left(slot) = counts_.right(slot) = 0;
    counts_.free_if_unused(slot);
  }
}

int64_t SetOperation::copies(Slot slot) {
  const int64_t most = operation_.all ? INT64_MAX : 1;
  const int64_t left = std::min(counts_.left(slot), most);
  const int64_t right = std::min(counts_.right(slot), most);
  return operation_.kind == SetKind::Intersect ? std::min(left, right) : std::max<int64_t>(left - right, 0);
}

}  // namespace weir
