#include "executor/operators/ordering.h"

#include <algorithm>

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
    : BatchOperator(context), order_(total_order(node.as<plan::Sort>()->order, node.columns)) {}

void Sort::consume(Batch batch) {
  if (batch.size() > 0 || parts_.empty()) parts_.push_back(batch.rows.detached());
  if (batch.boundary != Boundary::Query) {
    emit(batch.gather({}));
    return;
  }
  const Rows all = concatenate(parts_);
  parts_.clear();
  Selection order = row_range(0, all.count);
  sort_by_key(order, Keys(all, order_));
  emit(final_batch(all.gather(order), batch));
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
