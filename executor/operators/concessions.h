#pragma once

#include <cstdint>

namespace weir {

// What a query has given up to stay within its memory. It changes only while no round is in the dataflow.
struct Concessions {
  bool operator==(const Concessions&) const = default;

  int64_t window_rows = INT64_MAX;  // the most that a sliding window, or one of its partitions, holds
  int halvings = 0;                 // of every sketch
};

// What a query could still give up.
struct Slack {
  int64_t window_rows = 0;  // in the fullest window or partition
  bool has_sketches = false;
};

}  // namespace weir
