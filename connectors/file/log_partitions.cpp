#include "connectors/file/log_partitions.h"

#include <algorithm>
#include <set>
#include <utility>

namespace weir {

using namespace std::chrono_literals;

LogPartitions::LogPartitions(const std::vector<LogId>& logs) {
  for (const LogId log : logs) partitions_.push_back({log});
}

void LogPartitions::assign(const Files& files, FollowedFile::Clock::time_point scanned_at) {
  scanned_at_ = scanned_at;
  std::set<LogId> unassigned;
  for (const FollowedFile& followed : files) unassigned.insert(followed.lineage.log);
  unassigned.erase(0);
  for (Partition& partition : partitions_) {
    if (unassigned.erase(partition.log) == 0) partition.log = 0;
  }
  size_t free = 0;
  for (const FollowedFile& followed : files) {
    if (unassigned.erase(followed.lineage.log) == 0) continue;
    while (free < partitions_.size() && partitions_[free].log != 0) ++free;
    if (free == partitions_.size()) partitions_.emplace_back();
    partitions_[free] = {followed.lineage.log, true};
  }
  partition_of_log_.clear();
  for (size_t number = 0; number < partitions_.size(); ++number) {
    if (partitions_[number].log != 0) partition_of_log_[partitions_[number].log] = number;
  }
}

std::vector<std::pair<size_t, FollowedFile*>> LogPartitions::next_to_read(Files& files) {
  // Half a line may settle, and an open quote may time out, with no change to the file.
  constexpr auto kRetryInterval = 500ms;
  const auto now = FollowedFile::Clock::now();
  std::vector<std::pair<size_t, FollowedFile*>> next;
  std::vector<bool> is_taken(partitions_.size());
  for (FollowedFile& followed : files) {
    // A writer that goes on in a rotated file must leave the live one its turn.
    const bool yields = std::exchange(followed.yields_turn, false);
    followed.has_just_moved = false;
    const bool is_due =
        followed.has_unread() && followed.tried_at && now - *followed.tried_at > kRetryInterval;
    if (yields || (!followed.awaits_reading() && !is_due) || (followed.is_missing() && !followed.content))
      continue;
    const size_t number = partition_of_log_.at(followed.lineage.log);
    if (!is_taken[number]) next.emplace_back(number, &followed);
    is_taken[number] = true;
  }
  std::ranges::stable_sort(next, {}, [&](const auto& one) { return partitions_[one.first].newest; });
  return next;
}

void LogPartitions::note_times(size_t partition, const Column& times) {
  // The last row stands for all, so that one wild time does not put the log off for good.
  if (const size_t last = times.size() - 1; !times.is_null(last))
    partitions_[partition].newest = times.values<int64_t>()[last];
}

std::vector<FeedPartition> LogPartitions::report(const Files& files) {
  // Nothing says that a file has had its last line, so one that is silent for this long stops holding time
  // back.
  constexpr std::chrono::microseconds kDefaultIdleTimeout = 30s;
  std::vector<FeedPartition> reports;
  for (Partition& partition : partitions_) {
    reports.push_back({.quiet_micros = INT64_MAX,
                       .default_idle_timeout_micros = kDefaultIdleTimeout.count(),
                       .is_finished = true,
                       .is_new = std::exchange(partition.is_new, false)});
  }
  for (const FollowedFile& followed : files) {
    const auto number = partition_of_log_.find(followed.lineage.log);
    if (number == partition_of_log_.end()) continue;
    FeedPartition& report = reports[number->second];
    const FileCursor& cursor = followed.cursor;
    if (followed.is_live()) report.next_offset = static_cast<int64_t>(cursor.offset);
    if (followed.has_unread()) report.lag += static_cast<int64_t>(cursor.size - cursor.offset);
    const auto quiet =
        std::chrono::duration_cast<std::chrono::microseconds>(scanned_at_ - followed.changed_at);
    const bool is_busy = followed.awaits_reading() || followed.has_just_moved;
    report.quiet_micros = std::clamp<int64_t>(is_busy ? 0 : quiet.count(), 0, report.quiet_micros);
    if (is_busy || cursor.is_current || !followed.is_at_rest()) report.is_finished = false;
  }
  return reports;
}

std::vector<LogId> LogPartitions::logs() const {
  std::vector<LogId> logs;
  for (const Partition& partition : partitions_) logs.push_back(partition.log);
  return logs;
}

}  // namespace weir
