#include "executor/operators/net.h"

#include <algorithm>
#include <bit>

#include "executor/state/shards.h"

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

// Identical rows have the same one. It takes in only the first word of each value.
std::vector<uint64_t> rough_hashes(const Rows& rows) {
  std::vector<uint64_t> hashes(rows.count);
  for (const ColumnPtr& column : rows.columns) {
    dispatch(column->type().layout(), [&]<class T>() {
      const T* values = column->values<T>();
      for (size_t row = 0; row < hashes.size(); ++row) {
        uint64_t word = 0;
        std::memcpy(&word, &values[row], std::min(sizeof word, sizeof(T)));
        if constexpr (std::is_same_v<T, double>) word = std::isnan(values[row]) ? 0 : word;
        hashes[row] = mix_hash(hashes[row], word);
      }
    });
  }
  return hashes;
}

struct StepRows {
  size_t first;
  size_t count;
};

// Tells the steps in which a row may be both removed and added. Most have none, and are spared a sort.
class Cancellations {
 public:
  explicit Cancellations(const Batch& round) : diffs_(*round.diffs), hashes_(rough_hashes(round.rows)) {}

  bool are_possible_in(StepRows step) {
    const auto mark = static_cast<RowIndex>(step.first + 1);
    for (size_t row = step.first; row < step.first + step.count; ++row) {
      if (diffs_[row] < 0) mark_of(row) = mark;
    }
    bool is_marked = false;
    for (size_t row = step.first; row < step.first + step.count; ++row)
      is_marked |= diffs_[row] > 0 && mark_of(row) == mark;
    return is_marked;
  }

 private:
  RowIndex& mark_of(size_t row) { return marks_[hashes_[row] >> shift_]; }

  std::span<const int8_t> diffs_;
  std::vector<uint64_t> hashes_;
  std::vector<RowIndex> marks_ = std::vector<RowIndex>(std::bit_ceil(2 * hashes_.size()));
  int shift_ = 64 - std::countr_zero(marks_.size());
};

// Takes out of `kept` the rows of these steps that cancel: of identical ones, the earliest stay.
void cancel(const Batch& round, std::span<const StepRows> steps, Selection& kept) {
  Selection rows;
  for (const auto [first, count] : steps)
    std::ranges::copy(std::span(kept).subspan(first, count), std::back_inserter(rows));
  const Keys keys(round.rows.gather(rows), key_of_all(round.rows.columns.size(), true));
  Selection order = row_range(0, rows.size());
  std::span rest(order);
  for (const StepRows step : steps) {
    const std::span own = rest.first(step.count);
    rest = rest.subspan(step.count);
    sort_by_key(own, keys);
    for (size_t first = 0, end = 0; first < own.size(); first = end) {
      int64_t sum = 0;
      for (; end < own.size() && keys[own[end]] == keys[own[first]]; ++end)
        sum += round.diff_of(rows[own[end]]);
      for (const RowIndex i : own.subspan(first, end - first)) {
        const int8_t diff = round.diff_of(rows[i]);
        if (sum * diff > 0) {
          sum -= diff;
        } else {
          kept[rows[i]] = kNoRow;
        }
      }
    }
  }
}

}  // namespace

Batch net_of(Batch round) {
  if (!round.diffs) return round;
  // The usual step replaces one row by another; those are compared together, by column.
  Selection replacements;
  std::vector<StepRows> mixed;
  std::vector<StepRows> unordered;
  const std::span diffs(*round.diffs);
  for (size_t first = 0, end = 0; first < round.size(); first = end) {
    end = round.end_of_step(first);
    const auto step = diffs.subspan(first, end - first);
    if (step.size() == 2 && step[0] < step[1]) {
      replacements.push_back(first);
    } else if (const bool is_ordered = std::ranges::is_sorted(step);
               !is_ordered || step.front() != step.back()) {
      mixed.push_back({first, step.size()});
      if (!is_ordered) unordered.push_back(mixed.back());
    }
  }
  const Selection unchanged = identical_to_next(round.rows, std::move(replacements));
  if (!mixed.empty()) {
    Cancellations cancellations(round);
    std::erase_if(mixed, [&](StepRows step) { return !cancellations.are_possible_in(step); });
  }
  if (unchanged.empty() && mixed.empty() && unordered.empty()) return round;

  Selection kept = row_range(0, round.size());
  for (const RowIndex row : unchanged) kept[row] = kept[row + 1] = kNoRow;
  if (!mixed.empty()) cancel(round, mixed, kept);
  for (const auto [first, count] : unordered) {
    std::ranges::stable_partition(std::span(kept).subspan(first, count),
                                  [&](RowIndex row) { return row != kNoRow && diffs[row] < 0; });
  }
  if (std::erase(kept, kNoRow) == 0 && unordered.empty()) return round;
  return round.gather(kept);
}

Batch without_undone_additions(const Batch& changes) {
  if (!changes.diffs) return changes;
  Selection additions;
  for (RowIndex row = 0; row + 1 < changes.size(); ++row) {
    if (changes.diff_of(row) == 1 && changes.diff_of(row + 1) == -1) additions.push_back(row);
  }
  const Selection undone = identical_to_next(changes.rows, std::move(additions));
  if (undone.empty()) return changes;
  Selection kept = row_range(0, changes.size());
  for (const RowIndex row : undone) kept[row] = kept[row + 1] = kNoRow;
  std::erase(kept, kNoRow);
  return changes.gather(kept);
}

void FinalContents::consume(Batch batch) {
  rows_.apply(batch);
  emit(final_batch(batch.boundary == Boundary::Query ? rows_.contents() : rows_.store().read({}), batch));
}

}  // namespace weir
