#pragma once

#include <list>
#include <map>
#include <vector>

#include "connectors/feed.h"
#include "connectors/file/followed_file.h"

namespace weir {

// Makes a partition of each log that a glob matches, so that each has a watermark of its own. A log's files
// come one after another, and share its partition. Once they are all gone, another log takes the number.
class LogPartitions {
 public:
  using Files = std::list<FollowedFile>;

  explicit LogPartitions(const std::vector<LogId>& logs);

  // After each scan.
  void assign(const Files& files, FollowedFile::Clock::time_point scanned_at);
  // For each partition with something to read, its oldest such file. Those furthest behind in time are first.
  std::vector<std::pair<size_t, FollowedFile*>> next_to_read(Files& files);
  // Records the times of the rows that a partition has given. Some may be NULL.
  void note_times(size_t partition, const Column& times);
  bool has_time(size_t partition) const { return partitions_[partition].newest.has_value(); }

  std::vector<FeedPartition> report(const Files& files);
  std::vector<LogId> logs() const;

 private:
  struct Partition {
    LogId log = 0;
    bool is_new = false;
    std::optional<int64_t> newest;  // only orders the reading; the engine keeps the watermarks
  };

  std::vector<Partition> partitions_;
  std::map<LogId, size_t> partition_of_log_;
  FollowedFile::Clock::time_point scanned_at_;
};

}  // namespace weir
