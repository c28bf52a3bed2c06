#include "executor/operators/late_rows.h"

#include <utility>

namespace weir {

void LateRows::finish_round() {
  for (const Position position : rounds_.front()) entries_.erase(position);
  rounds_.pop_front();
}

void LateRows::remember(const Batch& input, size_t columns) {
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
    entries_.insert({step.row, {rows, row, columns}});
    rounds_.back().push_back(step.row);
  }
}

void LateRows::report(const Batch& round, RowIndex row, QueryHost& host) {
  const Step& step = (*round.timeline)[round.step_of(row)];
  const auto found = entries_.find(step.row);
  if (found == entries_.end()) {
    host.on_late_row({round.rows, row, round.rows.columns.size(), step.time, step.watermark});
  } else if (Entry& entry = found->second; !std::exchange(entry.is_reported, true)) {
    host.on_late_row({*entry.rows, entry.row, entry.columns, step.time, step.watermark});
  }
}

}  // namespace weir
