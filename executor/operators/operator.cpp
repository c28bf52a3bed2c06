#include "executor/operators/operator.h"

#include <algorithm>

#include "executor/expressions/evaluator.h"

namespace weir {

void QueryContext::report(RowErrors errors, const Batch& batch) const {
  std::ranges::stable_sort(errors, {}, &RowError::row);
  RowIndex last = kNoRow;
  for (const RowError& failed : errors) {
    if (failed.row != last && batch.diff_of(failed.row) > 0)
      host.on_row_error(failed.error, batch.rows, failed.row);
    last = failed.row;
  }
}

bool Operator::run(size_t quantum_rows) noexcept {
  try {
    for (size_t used = 0; used < quantum_rows;) {
      if (context_.has_failed || !std::ranges::all_of(outputs_, &Queue::has_room)) return false;
      const size_t cost = advance();
      if (cost == 0) return false;
      used += cost;
    }
    return true;
  } catch (...) {
    context_.has_failed = true;
    context_.host.on_failure(current_error());
    return false;
  }
}

void Operator::emit(Batch batch, size_t output) {
  const size_t part_rows = context_.batch_rows;
  if (batch.size() > 4 * part_rows) {
    for (size_t first = 0; first < batch.size(); first += part_rows) {
      outputs_[output]->push(batch.slice(first, std::min(part_rows, batch.size() - first)));
    }
  } else if (batch.size() > 0 || batch.ends_round()) {
    outputs_[output]->push(std::move(batch));
  }
}

Batch Operator::without_failed(Batch batch, RowErrors errors) const {
  if (errors.empty()) return batch;
  const Selection good = rows_without(errors, batch.size());
  context_.report(std::move(errors), batch);
  return batch.gather(good);
}

size_t BatchOperator::advance() {
  std::optional<Batch> batch = inputs_[0]->pop();
  if (!batch) return 0;
  const size_t cost = Queue::load_of(*batch);
  consume(std::move(*batch));
  return cost;
}

size_t RoundOperator::advance() {
  if (!buffer_.has_round(*inputs_[0])) return 0;
  Batch round = buffer_.take_round();
  const size_t cost = Queue::load_of(round);
  consume(std::move(round));
  return cost;
}

void split_at_forgets(const Batch& batch, const std::function<void(const Batch&)>& on_changes,
                      const std::function<void(const Batch&)>& on_forgets) {
  if (!batch.diffs || std::ranges::count(*batch.diffs, kForget) == 0) {
    on_changes(batch);
    return;
  }
  for (size_t first = 0, end = 0; first < batch.size(); first = end) {
    const bool forgets = batch.diff_of(first) == kForget;
    while (end < batch.size() && (batch.diff_of(end) == kForget) == forgets) ++end;
    (forgets ? on_forgets : on_changes)(batch.slice(first, end - first));
  }
}

Batch final_batch(Rows rows, const Batch& last) {
  Batch batch = Batch::in_step(std::move(rows), last.timeline, last.timeline->size() - 1);
  batch.boundary = last.boundary;
  return batch;
}

}  // namespace weir
