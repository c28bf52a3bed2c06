#include "connectors/generators/pace.h"

#include <algorithm>

#include "common/types/scalars.h"

namespace weir {

Pace Pace::from(OptionReader& options) {
  constexpr int64_t kMaxRate = 1'000'000'000;
  return {.rows = options.integer("rows", 0),
          .rows_per_second = options.integer("rows_per_second", 1, kMaxRate)};
}

int64_t Pacer::rows_due(int64_t now) {
  if (!started_) started_ = now;
  clock_ = std::max(clock_, now);
  const int64_t all = pace_.rows.value_or(INT64_MAX);
  if (!pace_.rows_per_second) return all;
  const Int128 due = Int128{clock_ - *started_} * *pace_.rows_per_second / kMicrosPerSecond + first_ + 1;
  return static_cast<int64_t>(std::min<Int128>(all, due));
}

int64_t Pacer::due_time(int64_t row) const {
  if (!started_ || !pace_.rows_per_second) return 0;
  const int64_t rate = *pace_.rows_per_second;
  return *started_ + static_cast<int64_t>((Int128{row - first_} * kMicrosPerSecond + rate - 1) / rate);
}

}  // namespace weir
