#include "executor/operators/net.h"

#include <algorithm>

namespace weir {
namespace {

// Of the given rows, those that are identical to the row after them. Most drop out at an early column.
Selection identical_to_next(const Rows& rows, Selection candidates) {
  for (const ColumnPtr& column : rows.columns) {
    dispatch(column->type().layout(), [&]<class T>() {
      const T* values = column->values<T>();
      std::erase_if(candidates, [&](RowIndex row) {
        return !identical(values[row], values[row + 1]) || column->is_null(row) != column->is_null(row + 1);
      });
    });
  }
  return candidates;
}

// Replaces `rows`, which are all those of one step, by their net effect and kNoRow for the rest.
void net_step(const Batch& round, const Keys& keys, std::span<RowIndex> rows) {
  sort_by_key(rows, keys);
  Selection removed;
  Selection added;
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    int64_t sum = 0;
    for (; end < rows.size() && keys[rows[end]] == keys[rows[first]]; ++end) sum += round.diff_of(rows[end]);
    for (size_t i = first; sum != 0; ++i) {
      if ((round.diff_of(rows[i]) < 0) != (sum < 0)) continue;
      (sum < 0 ? removed : added).push_back(rows[i]);
      sum -= round.diff_of(rows[i]);
    }
  }
  std::ranges::fill(rows, kNoRow);
  std::ranges::copy(added, std::ranges::copy(removed, rows.begin()).out);
}

}  // namespace

Batch net_of(Batch round) {
  if (!round.diffs) return round;
  // The usual step replaces one row by another; those are compared together, by column.
  Selection replacements;
  std::vector<std::pair<size_t, size_t>> mixed_steps;
  const std::span diffs(*round.diffs);
  for (size_t first = 0, end = 0; first < round.size(); first = end) {
    end = round.end_of_step(first);
    const auto step = diffs.subspan(first, end - first);
    if (step.size() == 2 && step[0] < step[1]) {
      replacements.push_back(first);
    } else if (std::ranges::adjacent_find(step, std::not_equal_to()) != step.end()) {
      mixed_steps.emplace_back(first, step.size());
    }
  }
  const Selection unchanged = identical_to_next(round.rows, std::move(replacements));
  if (unchanged.empty() && mixed_steps.empty()) return round;

  Selection kept = row_range(0, round.size());
  for (const RowIndex row : unchanged) kept[row] = kept[row + 1] = kNoRow;
  if (!mixed_steps.empty()) {
    const Keys keys(round.rows, key_of_all(round.rows.columns.size(), true));
    for (const auto& [first, count] : mixed_steps)
      net_step(round, keys, std::span(kept).subspan(first, count));
  }
  std::erase(kept, kNoRow);
  return round.gather(kept);
}

void FinalContents::consume(Batch batch) {
  rows_.apply(batch);
  emit(final_batch(batch.boundary == Boundary::Query ? rows_.contents() : rows_.store().read({}), batch));
}

}  // namespace weir
