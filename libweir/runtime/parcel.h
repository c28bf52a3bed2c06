#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/columns/timeline.h"
#include "common/encoding/bytes.h"

namespace weir::embedded {

// The rows that one feeder has made of some input. `places`, `times`, `lags` and `shards` are BIGINT columns
// with a value for each row.
struct FeederBatch {
  FeederBatch gather(std::span<const RowIndex> selection) const;

  uint32_t feeder = 0;
  Rows rows;
  ColumnPtr places;  // the index of the input row within the parcel; never decreasing
  ColumnPtr times;
  ColumnPtr lags;  // how far the row's time is behind the parcel's newest credible time up to that row
  ColumnPtr shards;
};

// A run of one partition's input, as far as one task needs it. Every task with shards gets one for each run,
// even with no rows, and so knows how far each partition has come. That leaves the sender with nothing to
// save.
struct Parcel {
  void pack(uint64_t job, ByteWriter& out) const;
  // Throws unless the bytes were packed with the same fingerprint, `job`.
  static Parcel unpack(uint64_t job, std::string_view bytes);

  uint32_t stream = 0;
  uint32_t partition = 0;
  uint64_t input_rows = 0;  // includes rows for other tasks, and rows that were filtered out
  Time newest = kNoTime;
  Time watermark = kNoTime;  // after the parcel's last input row
  bool ends_partition = false;
  // If the plan needs them: the time and place of the first input row of each time, whichever task it is for.
  // They are packed by pack_row_orders.
  std::string first_rows;
  std::vector<FeederBatch> batches;
};

}  // namespace weir::embedded
