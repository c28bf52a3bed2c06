#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/columns/timeline.h"
#include "connectors/feed.h"

namespace weir {

// The newest time in each partition of a feed. Its stream's time has come as far as the least of those, but
// for partitions that are idle.
class PartitionClocks {
 public:
  explicit PartitionClocks(std::vector<Time> newest) : newest_(std::move(newest)) {}

  // A partition is idle once it has had nothing unread for `idle_timeout_micros`.
  void update(std::span<const FeedPartition> partitions, std::optional<int64_t> idle_timeout_micros);
  // Takes in rows, and gives how far time has come at each.
  Column take(const Column& times, std::span<const size_t> partition_of_row);
  // If all are idle, none holds time back, so it is the newest time of any.
  Time least() const;

  const std::vector<Time>& newest() const { return newest_; }
  Time newest(size_t partition) const { return newest_[partition]; }
  bool is_idle(size_t partition) const { return is_idle_[partition]; }

 private:
  Time least_without(size_t left_out) const;

  std::vector<Time> newest_;
  std::vector<bool> is_idle_;
};

}  // namespace weir
