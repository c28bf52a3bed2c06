#pragma once

#include <functional>
#include <span>

#include "common/columns/column.h"
#include "common/columns/rows.h"
#include "common/time/time_zone.h"

namespace weir {

// One call of a scalar function on `count` rows.
struct KernelCall {
  // An argument may be longer than `count`: a constant's column is made once and used for every batch.
  std::span<const Column* const> args;
  size_t count;
  Column& result;     // has `count` undefined values
  RowErrors& errors;  // a failing row is added here, in row order, and its result made NULL
};

// Computes a scalar function for a batch. Each expression of each query has its own kernel, which may
// therefore cache things such as a compiled pattern.
using Kernel = std::function<void(const KernelCall&)>;

// What a query's functions take from outside, fixed when the query starts.
struct FunctionContext {
  TimeZone zone;
  uint64_t random_seed = 0;
  int64_t created_at =
      INT64_MAX;  // of a continuous query, by the clock; an earlier time is not in the future
};

}  // namespace weir
