#pragma once

#include <cstdint>
#include <optional>

#include "common/options/options.h"

namespace weir {

// How many rows a generator makes, and how fast.
struct Pace {
  // Takes `rows` and `rows_per_second`.
  static Pace from(OptionReader& options);

  bool is_live() const { return !rows || rows_per_second; }

  std::optional<int64_t> rows;
  std::optional<int64_t> rows_per_second;
};

// Holds one reading to a pace. Rows are numbered from 0, and the first is due when it is first asked for.
class Pacer {
 public:
  explicit Pacer(Pace pace) : pace_(pace) {}

  // The rows before this one were read before a restart. It is due when it is first asked for.
  void start_at(int64_t row) { first_ = row; }
  // How many rows there should have been by `now`.
  int64_t rows_due(int64_t now);
  // 0 if there is no rate, or nothing has been asked for yet.
  int64_t due_time(int64_t row) const;
  // The latest `now`, so that it never goes back.
  int64_t clock() const { return clock_; }

 private:
  Pace pace_;
  int64_t first_ = 0;
  std::optional<int64_t> started_;
  int64_t clock_ = INT64_MIN;
};

}  // namespace weir
