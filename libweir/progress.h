#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "common/columns/timeline.h"
#include "common/encoding/bytes.h"

namespace weir::embedded {

// A row's position is made of its stream, its partition, and its place in that.
inline constexpr size_t kMostStreams = 63;
inline constexpr size_t kMostPartitions = size_t{1} << 14;

struct PartitionProgress {
  static auto fields(auto& self) {
    return std::tie(self.name_hash, self.rows, self.newest, self.watermark, self.has_ended);
  }

  uint64_t name_hash = 0;
  uint64_t rows = 0;
  Time newest = kNoTime;
  Time watermark = kNoTime;
  bool has_ended = false;
};

// How far each partition of each stream has come. All tasks with shards work out the same.
class Progress {
 public:
  explicit Progress(size_t streams) : streams_(streams, std::vector<PartitionProgress>(1)) {}

  // Throws if there can be no such partition.
  static void check_number(uint32_t partition);
  // One that is new is added, with those before it.
  PartitionProgress& partition(uint32_t stream, uint32_t partition);
  // Orders rows of equal time in the same way on every run. Places wrap after 2^36 rows.
  static Position position(uint32_t stream, uint32_t partition, uint64_t place);

  // Of the partitions that have not ended, less any that is left out. kEndOfTime if there is none.
  Time least_watermark(const PartitionProgress* left_out = nullptr) const;
  Time newest_row() const { return greatest(&PartitionProgress::newest); }
  // Where time stops once all have ended.
  Time final_watermark() const { return std::max(newest_row(), greatest(&PartitionProgress::watermark)); }
  bool has_several_partitions() const {
    return streams_.size() > 1 || (!streams_.empty() && streams_[0].size() > 1);
  }

  void save(ByteWriter& out) const;
  // Keeps the partitions that have been added since. Throws if those with names are others than were saved.
  void restore(ByteReader& in);

 private:
  Time greatest(Time PartitionProgress::* field) const;

  std::vector<std::vector<PartitionProgress>> streams_;
};

}  // namespace weir::embedded
