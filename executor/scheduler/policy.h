#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace weir {

// What a task has done so far. Policies choose by it, and EXPLAIN ANALYZE shows it.
struct TaskProfile {
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  uint64_t bytes_in = 0;
  uint64_t bytes_out = 0;
  uint64_t rounds_done = 0;
  uint64_t runs = 0;
  int64_t busy_nanos = 0;
  const TaskProfile* consumer = nullptr;  // of its first output
};

// Chooses among a query's ready operators: the most urgent runs, or of equals the one that has waited
// longest.
struct Policy {
  std::string_view name;
  double (*urgency)(const TaskProfile& task);
};

// The first is the default.
std::span<const Policy> policies();

}  // namespace weir
