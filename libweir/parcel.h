#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/columns/timeline.h"
#include "common/encoding/bytes.h"

namespace weir::embedded {

// What one feeder has made of some input. Its BIGINT columns have a value for each row.
struct FeederBatch {
  FeederBatch gather(std::span<const RowIndex> selection) const;

  uint32_t feeder = 0;
  Rows rows;
  ColumnPtr places;  // of the row that it came from, among the parcel's; they never go down
  ColumnPtr times;
  ColumnPtr lags;  // how far that is behind the newest credible time in the parcel up to there
  ColumnPtr shards;
};

// A run of one partition's input, as far as one task needs it. Every task with shards gets one for each run,
// even with no rows, and so knows how far each partition has come. That leaves the sender with nothing to
// save.
struct Parcel {
  void pack(uint64_t job, ByteWriter& out) const;
  // Throws unless it was packed for that job.
  static Parcel unpack(uint64_t job, std::string_view bytes);

  uint32_t stream = 0;
  uint32_t partition = 0;
  uint64_t input_rows = 0;  // also those for other tasks, and those that no feeder passed on
  Time newest = kNoTime;
  Time watermark = kNoTime;  // after them
  bool ends_partition = false;
  std::vector<FeederBatch> batches;
};

}  // namespace weir::embedded
