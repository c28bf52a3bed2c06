#include "libweir/runtime/progress.h"

#include <algorithm>
#include <ranges>

namespace weir::embedded {

void Progress::check_number(uint32_t partition) {
  if (partition < kMostPartitions) return;
  throw SqlError(sqlstate::kLimitExceeded, "a stream can have at most {} partitions or files",
                 kMostPartitions)
      .with_hint("Join small files into larger ones.");
}

PartitionProgress& Progress::partition(uint32_t stream, uint32_t partition) {
  check_number(partition);
  std::vector<PartitionProgress>& partitions = streams_.at(stream);
  if (partition >= partitions.size()) partitions.resize(partition + 1);
  return partitions[partition];
}

Position Progress::position(uint32_t stream, uint32_t partition, uint64_t place) {
  constexpr uint64_t kPlaces = uint64_t{1} << 36;
  return (stream * kMostPartitions + partition) * kPlaces + place % kPlaces;
}

Time Progress::least_watermark(const PartitionProgress* left_out) const {
  Time least = kEndOfTime;
  for (const PartitionProgress& partition : std::views::join(streams_)) {
    if (!partition.has_ended && &partition != left_out) least = std::min(least, partition.watermark);
  }
  return least;
}

Time Progress::greatest(Time PartitionProgress::* field) const {
  Time greatest = kNoTime;
  for (const PartitionProgress& partition : std::views::join(streams_))
    greatest = std::max(greatest, partition.*field);
  return greatest;
}

void Progress::restore(StreamProgress saved) {
  if (saved.size() != streams_.size())
    throw SqlError(sqlstate::kDataCorrupted, "the saved shard is of other streams");
  for (size_t stream = 0; stream < saved.size(); ++stream) {
    const size_t count = std::max(saved[stream].size(), streams_[stream].size());
    saved[stream].resize(count);
    streams_[stream].resize(count);
    if (!std::ranges::equal(saved[stream], streams_[stream], {}, &PartitionProgress::name_hash,
                            &PartitionProgress::name_hash)) {
      throw SqlError(sqlstate::kNotInPrerequisiteState, "the state was saved while a stream had other files")
          .with_hint("Go on with the same files, or start afresh.");
    }
  }
  streams_ = std::move(saved);
}

}  // namespace weir::embedded
