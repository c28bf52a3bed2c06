#include "executor/operators/reports.h"

#include <utility>

namespace weir {

void Reports::add_error(const SqlError& error, const Rows& rows, RowIndex row) {
  const std::scoped_lock lock(mutex_);
  failed_.push_back({error, rows, row});
}

void Reports::add_table_error(const SqlError& error, int diff, uint64_t round) {
  const std::scoped_lock lock(mutex_);
  table_errors_.emplace(round, TableError{error, diff});
}

void Reports::add_subquery_error(uint32_t look_up, uint64_t round, SubqueryError error) {
  const std::scoped_lock lock(mutex_);
  subquery_errors_.emplace(std::pair(round, look_up), std::move(error));
}

std::vector<SubqueryError> Reports::subquery_errors(uint32_t look_up, uint64_t round) {
  const std::scoped_lock lock(mutex_);
  std::vector<SubqueryError> errors;
  for (auto [next, end] = subquery_errors_.equal_range({round, look_up}); next != end; ++next)
    errors.push_back(next->second);
  return errors;
}

void Reports::add_late(LateRow late) {
  const std::scoped_lock lock(mutex_);
  late_.push_back(std::move(late));
}

void Reports::remember_late(const Batch& input, uint64_t round, size_t columns) {
  std::shared_ptr<const Rows> rows;
  for (RowIndex row = 0; row < input.size(); ++row) {
    const Step& step = (*input.timeline)[input.step_of(row)];
    if (!step.is_late()) continue;
    // The rows that a derived stream makes of one row cannot be told apart.
    const auto has_same_origin = [&](size_t other) {
      return other < input.size() && (*input.timeline)[input.step_of(other)].row == step.row;
    };
    if (step.kind != StepKind::Row || (row > 0 && has_same_origin(row - 1)) || has_same_origin(row + 1))
      continue;
    if (!rows) rows = std::make_shared<const Rows>(input.rows);
    const std::scoped_lock lock(mutex_);
    remembered_.insert({step.row, {rows, row, columns}});
    remembered_by_round_.emplace_back(round, Position{step.row});
  }
}

void Reports::add_late(const Batch& round, RowIndex row) {
  const Step& step = (*round.timeline)[round.step_of(row)];
  const std::scoped_lock lock(mutex_);
  const auto found = remembered_.find(step.row);
  if (found == remembered_.end()) {
    late_.push_back({round.rows, row, round.rows.columns.size(), step.time, step.watermark});
  } else if (Remembered& whole = found->second; !std::exchange(whole.is_reported, true)) {
    late_.push_back({*whole.rows, whole.row, whole.columns, step.time, step.watermark});
  }
}

void Reports::deliver(QueryHost& host, uint64_t first_unfinished) {
  std::unique_lock lock(mutex_);
  auto& oldest = remembered_by_round_;
  for (; !oldest.empty() && oldest.front().first < first_unfinished; oldest.pop_front())
    remembered_.erase(oldest.front().second);
  subquery_errors_.erase(subquery_errors_.begin(), subquery_errors_.lower_bound({first_unfinished, 0}));
  const std::vector<LateRow> late = std::exchange(late_, {});
  const std::vector<FailedRow> failed = std::exchange(failed_, {});
  std::vector<TableError> table_errors;
  while (!table_errors_.empty() && table_errors_.begin()->first < first_unfinished)
    table_errors.push_back(std::move(table_errors_.extract(table_errors_.begin()).mapped()));
  lock.unlock();
  for (const auto& [error, diff] : table_errors) host.on_table_error(error, diff);
  for (const LateRow& row : late) host.on_late_row(row);
  for (const auto& [error, rows, row] : failed) host.on_row_error(error, rows, row);
}

}  // namespace weir
