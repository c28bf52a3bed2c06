#include "executor/operators/operator.h"

#include <algorithm>
#include <utility>

#include "executor/expressions/evaluator.h"
#include "executor/scheduler/scheduler.h"

namespace weir {

void QueryContext::report(RowErrors errors, const Batch& batch) {
  std::ranges::stable_sort(errors, {}, &RowError::row);
  RowIndex last = kNoRow;
  for (RowError& failed : errors) {
    if (std::exchange(last, failed.row) == failed.row || batch.diff_of(failed.row) <= 0) continue;
    if (fails_on_row_error) throw std::move(failed.error);
    reports.add_error(failed.error, batch.rows, failed.row);
  }
}

size_t QueryContext::batch_rows() const { return tasks.scheduler().batch_rows(); }

void Operator::set_up_gauges() {
  const std::vector<NamedSynopsis> all = synopses();
  gauges_ = std::vector<Gauge>(all.size());
  for (size_t i = 0; i < all.size(); ++i) gauges_[i].named = all[i];
  update_gauges();
  update_charge();
}

void Operator::update_gauges() {
  for (Gauge& gauge : gauges_) gauge.bytes.store(gauge.named.synopsis->bytes(), std::memory_order_relaxed);
  next_due_.store(next_due(), std::memory_order_relaxed);
}

void Operator::check_in(size_t bytes) {
  if (context_.tasks.is_stopped()) throw SqlError(sqlstate::kCanceled, "the query has been stopped");
  update_gauges();
  update_charge(bytes);
}

void Operator::update_charge(size_t more_bytes) {
  size_t bytes = scratch_bytes() + more_bytes;
  for (const Gauge& gauge : gauges_) bytes += gauge.bytes.load(std::memory_order_relaxed);
  charge_.set(bytes);
}

size_t Operator::work() noexcept {
  try {
    if (!has_failed_) {
      const size_t cost = std::ranges::all_of(outputs_, &Queue::has_room) ? advance() : 0;
      if (cost > 0) update_gauges();
      update_charge();
      send_emitted();
      return cost;
    }
  } catch (...) {
    has_failed_ = true;
    emitted_.clear();
    pass_on(current_error());
  }
  // The other branches must go on as far as the error, and full queues here would stop their source.
  for (Queue* input : inputs_) {
    while (!input->empty()) input->pop();
  }
  return 0;
}

void Operator::pass_on(const SqlError& error) {
  for (Queue* output : outputs_) output->fail(error);
}

void Operator::emit(Batch batch, size_t output) {
  const size_t part_rows = context_.batch_rows();
  if (batch.size() > 4 * part_rows) {
    for (size_t first = 0; first < batch.size(); first += part_rows)
      emit_whole(batch.slice(first, std::min(part_rows, batch.size() - first)), output);
  } else if (batch.size() > 0 || batch.ends_round()) {
    emit_whole(std::move(batch), output);
  }
}

void Operator::emit_whole(Batch batch, size_t output) {
  if (output == 0 && batch.ends_round()) ++emitted_rounds_;
  emitted_.emplace_back(outputs_[output], std::move(batch));
}

void Operator::report_for(const plan::Node* node, RowErrors errors, const Batch& batch) const {
  if (errors.empty()) return;
  std::ranges::stable_sort(errors, {}, &RowError::row);
  errors.erase(std::ranges::unique(errors, {}, &RowError::row).begin(), errors.end());
  const ErrorRoutes& routes = context_.error_routes;
  if (const auto look_up = routes.look_ups.find(node); look_up != routes.look_ups.end()) {
    for (const auto& [row, error] : errors) {
      context_.reports.add_subquery_error(
          look_up->second, emitted_rounds_,
          {(*batch.timeline)[batch.step_of(row)], error.message, batch.diff_of(row)});
    }
    return;
  }
  if (routes.of_tables.contains(node)) {
    for (const auto& [row, error] : errors)
      context_.reports.add_table_error(error, batch.diff_of(row), emitted_rounds_);
  }
  context_.report(std::move(errors), batch);
}

void Operator::send_emitted() {
  for (auto& [queue, batch] : emitted_) queue->push(std::move(batch));
  emitted_.clear();
}

Batch Operator::without_failed(Batch batch, RowErrors errors) const {
  if (errors.empty()) return batch;
  const Selection good = rows_without(errors, batch.size());
  report(std::move(errors), batch);
  return batch.gather(good);
}

size_t BatchOperator::advance() {
  if (!in_hand_) in_hand_ = inputs_[0]->pop();
  if (!in_hand_) return 0;
  const size_t left = in_hand_->size() - taken_;
  const size_t count = std::min(left, rows_in_quantum());
  Batch batch = count == in_hand_->size() ? std::move(*in_hand_) : in_hand_->slice(taken_, count);
  taken_ = count == left ? 0 : taken_ + count;
  if (taken_ == 0) in_hand_.reset();
  const size_t cost = Queue::load_of(batch);
  consume(std::move(batch));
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
