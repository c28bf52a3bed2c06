#include "engine/connectors/partition_clocks.h"

#include <algorithm>

namespace weir {

void PartitionClocks::update(std::span<const FeedPartition> partitions,
                             std::optional<int64_t> idle_timeout_micros) {
  newest_.resize(partitions.size(), kNoTime);
  is_idle_.clear();
  for (const FeedPartition& partition : partitions) {
    if (partition.is_new) newest_[is_idle_.size()] = kNoTime;
    const auto timeout = idle_timeout_micros ? idle_timeout_micros : partition.default_idle_timeout_micros;
    is_idle_.push_back(partition.is_finished || (timeout && partition.quiet_micros > *timeout));
  }
}

Column PartitionClocks::take(const Column& times, std::span<const size_t> partition_of_row) {
  Column reached(TypeId::BigInt, times.size());
  Time others = kNoTime;
  for (size_t row = 0; row < times.size(); ++row) {
    const size_t partition = partition_of_row[row];
    if (row == 0 || partition != partition_of_row[row - 1]) others = least_without(partition);
    newest_[partition] = std::max(newest_[partition], times.values<Time>()[row]);
    reached.values<Time>()[row] = std::min(newest_[partition], others);
  }
  return reached;
}

Time PartitionClocks::least() const {
  if (newest_.empty()) return kNoTime;
  return std::min(least_without(SIZE_MAX), std::ranges::max(newest_));
}

Time PartitionClocks::least_without(size_t left_out) const {
  Time least = kEndOfTime;
  for (size_t partition = 0; partition < newest_.size(); ++partition) {
    if (partition != left_out && !is_idle_[partition]) least = std::min(least, newest_[partition]);
  }
  return least;
}

}  // namespace weir
