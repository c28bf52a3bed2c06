#pragma once

#include <utility>

#include "connectors/kafka/consumer.h"
#include "connectors/kafka/positions.h"
#include "connectors/kafka/topic_settings.h"

namespace weir::kafka {

// Finds the deletes that a table has missed. A compacted topic keeps a tombstone only for
// delete.retention.ms, so a gap in the offsets may have held one if the table is further behind than that.
// Once the table has caught up, a second consumer then reads the whole topic, to show which keys are left.
class CompactionWatch {
 public:
  // `consumer` is the table's own.
  CompactionWatch(const Address& address, const RowRecipe& recipe, Consumer& consumer,
                  std::optional<CompactionState> saved);

  // The table has passed offsets that held no message.
  void note_gap();
  // The table has been moved to other offsets, perhaps of a new topic.
  void note_reset(bool is_new_topic);
  // The table has come to these offsets. Gives the next part of a rescan, if one is running.
  std::optional<Rescan> advance(const std::vector<int64_t>& offsets, size_t max_rows);

  std::optional<std::string> take_loss() { return std::exchange(loss_, std::nullopt); }
  bool is_rescanning() const { return rescanner_ != nullptr; }
  CompactionState state() const {
    return {stored_millis_, is_suspect_ || is_rescanning(), has_changed_topic_};
  }

 private:
  // Where the partitions ended at a moment.
  struct Ends {
    int64_t at_millis;
    std::vector<int64_t> offsets;
  };

  const std::optional<TopicSettings>& settings();
  bool has_caught_up(const std::vector<int64_t>& offsets);
  void start_rescan(size_t partitions);
  Rescan read_on(size_t max_rows);

  const Address& address_;
  Consumer& consumer_;
  std::optional<TopicSettings> settings_;
  Clock::time_point settings_expire_at_;
  int64_t complete_at_millis_;
  int64_t stored_millis_;  // the same when the offsets last moved, so that an idle table has nothing to log
  std::vector<int64_t> stored_offsets_;
  bool is_suspect_;
  bool has_changed_topic_;
  std::optional<std::string> loss_;
  std::optional<Ends> ends_;
  Clock::time_point next_ends_at_;

  std::unique_ptr<Consumer> rescanner_;
  MessageRows rows_;
  std::vector<bool> has_ended_;  // for each partition of the rescan
};

}  // namespace weir::kafka
