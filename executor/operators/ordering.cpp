#include "executor/operators/ordering.h"

#include <algorithm>
#include <utility>

namespace weir {

KeyLayout sort_layout(const std::vector<plan::SortKey>& keys, const plan::Columns& columns) {
  KeyLayout layout;
  for (const plan::SortKey& key : keys) {
    layout.push_back({plan::index_of(columns, key.column), key.descending, key.nulls_first});
  }
  return layout;
}

KeyLayout total_order(const std::vector<plan::SortKey>& keys, const plan::Columns& columns) {
  KeyLayout layout = sort_layout(keys, columns);
  std::ranges::copy(key_of_all(columns.size(), true), std::back_inserter(layout));
  return layout;
}

Batch sorted_within_steps(Batch batch, const KeyLayout& order) {
  if (std::ranges::adjacent_find(*batch.steps) == batch.steps->end()) return batch;
  const Keys keys(batch.rows, order);
  Selection rows = row_range(0, batch.size());
  for (size_t first = 0, end = 0; first < batch.size(); first = end) {
    end = batch.end_of_step(first);
    if (end - first > 1) sort_by_key(std::span(rows).subspan(first, end - first), keys);
  }
  return batch.gather(rows);
}

SortSteps::SortSteps(QueryContext& context, const plan::Node& node)
    : RoundOperator(context), order_(total_order(node.as<plan::Sort>()->order, node.columns)) {}

void SortSteps::consume(Batch round) { emit(sorted_within_steps(std::move(round), order_)); }

Sort::Sort(QueryContext& context, const plan::Node& node)
    : Operator(context), order_(total_order(node.as<plan::Sort>()->order, node.columns)) {}

size_t Sort::advance() {
  constexpr size_t kRunRows = size_t{1} << 18;
  if (last_) return emit_merged();
  const std::optional<Batch> batch = inputs_[0]->pop();
  if (!batch) return 0;
  if (batch->size() > 0) bytes_ += unsorted_.emplace_back(batch->rows.detached()).bytes();
  unsorted_rows_ += batch->size();
  const bool is_last = batch->boundary == Boundary::Query;
  if (unsorted_rows_ >= (is_last ? 1 : kRunRows)) sort_run();
  if (is_last && !runs_.empty()) {
    last_ = batch->gather({});
    heap_ = row_range(0, runs_.size());
    std::ranges::make_heap(heap_, std::greater(), [&](uint32_t run) { return runs_[run].next_key(); });
  } else {
    emit(batch->gather({}));
  }
  return Queue::load_of(*batch);
}

void Sort::sort_run() {
  const Rows& rows = rows_.emplace_back(concatenate(std::exchange(unsorted_, {})));
  Run& run = runs_.emplace_back(Run{Keys(rows, order_), row_range(0, std::exchange(unsorted_rows_, 0))});
  sort_by_key(run.order, run.keys);
  bytes_ += run.keys.bytes() + rows.count * sizeof(RowIndex);
}

size_t Sort::emit_merged() {
  if (heap_.empty()) return 0;
  const auto next_key = [&](uint32_t run) { return runs_[run].next_key(); };
  std::vector<RowPlace> places;
  for (const size_t most = context_.batch_rows(); !heap_.empty() && places.size() < most;) {
    std::ranges::pop_heap(heap_, std::greater(), next_key);
    Run& run = runs_[heap_.back()];
    places.push_back({heap_.back(), run.order[run.taken++]});
    if (run.taken < run.order.size()) {
      std::ranges::push_heap(heap_, std::greater(), next_key);
    } else {
      heap_.pop_back();
    }
  }
  Batch batch = final_batch(gather(rows_, places), *last_);
  if (!heap_.empty()) batch.boundary = Boundary::None;
  emit(std::move(batch));
  return places.size();
}

Limit::Limit(QueryContext& context, const plan::Node& node)
    : BatchOperator(context),
      to_skip_(node.as<plan::Limit>()->skip),
      to_take_(node.as<plan::Limit>()->limit.value_or(INT64_MAX)) {}

void Limit::consume(Batch batch) {
  if (has_ended_) return;
  const size_t skipped = std::min(to_skip_, batch.size());
  const size_t taken = std::min(to_take_, batch.size() - skipped);
  to_skip_ -= skipped;
  to_take_ -= taken;
  has_ended_ = to_take_ == 0;
  Batch part = batch.slice(skipped, taken);
  part.boundary = has_ended_ ? Boundary::Query : batch.boundary;
  emit(std::move(part));
}

}  // namespace weir
