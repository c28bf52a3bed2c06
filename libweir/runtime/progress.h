#pragma once

#include <algorithm>
#include <vector>

#include "libweir/saved/shard_record.h"

namespace weir::embedded {

// A row's position packs its stream, its partition and its index in the partition, which sets these limits.
inline constexpr size_t kMostStreams = 63;
inline constexpr size_t kMostPartitions = size_t{1} << 14;

// How far each partition of each stream has come. All tasks with shards work out the same.
class Progress {
 public:
  explicit Progress(size_t streams) : streams_(streams, std::vector<PartitionProgress>(1)) {}

  // Throws 54000 if the partition's number is past the limit.
  static void check_number(uint32_t partition);
  // Adds the partition, and any with lower numbers, if it is new.
  PartitionProgress& partition(uint32_t stream, uint32_t partition);
  // A position that orders rows of equal time in the same way on every run. `place` wraps after 2^36 rows.
  static Position position(uint32_t stream, uint32_t partition, uint64_t place);

  // The least watermark of the partitions that have not ended, other than `left_out`. kEndOfTime if there is
  // none.
  Time least_watermark(const PartitionProgress* left_out = nullptr) const;
  Time newest_row() const { return greatest(&PartitionProgress::newest); }
  // Where time stops once all partitions have ended.
  Time final_watermark() const { return std::max(newest_row(), greatest(&PartitionProgress::watermark)); }
  bool has_several_partitions() const {
    return streams_.size() > 1 || (!streams_.empty() && streams_[0].size() > 1);
  }

  const StreamProgress& save() const { return streams_; }
  // Partitions that were added since the save are kept. Throws if the partitions' file names have changed.
  void restore(StreamProgress saved);

 private:
  Time greatest(Time PartitionProgress::* field) const;

  StreamProgress streams_;
};

}  // namespace weir::embedded
