#include "connectors/kafka/compaction_watch.h"

#include <algorithm>

namespace weir::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto kEndsInterval = 2s;
constexpr auto kSettingsLifetime = 30s;
// What a topic is taken to have if its settings cannot be read.
constexpr int64_t kShortTombstoneMillis = 10'000;

}  // namespace

CompactionWatch::CompactionWatch(const Address& address, const RowRecipe& recipe, Consumer& consumer,
                                 std::optional<CompactionState> saved)
    : address_(address),
      consumer_(consumer),
      complete_at_millis_(saved ? saved->complete_at_millis : now_millis()),
      stored_millis_(complete_at_millis_),
      is_suspect_(saved && saved->needs_rescan),
      has_changed_topic_(saved && saved->has_changed_topic),
      rows_(recipe) {
  if (saved && !settings()) complete_at_millis_ = 0;
}

const std::optional<TopicSettings>& CompactionWatch::settings() {
  if (Clock::now() >= settings_expire_at_) {
    settings_ = describe_topic(consumer_);
    settings_expire_at_ = Clock::now() + kSettingsLifetime;
  }
  return settings_;
}

void CompactionWatch::note_gap() {
  if (is_suspect_) return;
  const TopicSettings topic =
      settings().value_or(TopicSettings{.is_compacted = true, .tombstone_millis = kShortTombstoneMillis});
  is_suspect_ = topic.is_compacted && now_millis() - complete_at_millis_ > topic.tombstone_millis;
}

void CompactionWatch::note_reset(bool is_new_topic) {
  is_suspect_ = true;
  has_changed_topic_ |= is_new_topic;
}

std::optional<Rescan> CompactionWatch::advance(const std::vector<int64_t>& offsets, size_t max_rows) {
  const bool may_start = has_caught_up(offsets) && is_suspect_;
  if (offsets != stored_offsets_) {
    stored_offsets_ = offsets;
    stored_millis_ = complete_at_millis_;
  }
  if (is_rescanning()) return read_on(max_rows);
  if (may_start) start_rescan(offsets.size());
  return is_rescanning() ? std::optional(Rescan{.is_first = true}) : std::nullopt;
}

// True each time that the table reaches where the topic ended a little earlier.
bool CompactionWatch::has_caught_up(const std::vector<int64_t>& offsets) {
  if (!ends_ && Clock::now() >= next_ends_at_) {
    ends_ = {now_millis(), consumer_.end_offsets(offsets.size())};
    next_ends_at_ = Clock::now() + kEndsInterval;
  }
  if (!ends_ || !std::equal(ends_->offsets.begin(), ends_->offsets.end(), offsets.begin(), std::less_equal()))
    return false;
  complete_at_millis_ = std::exchange(ends_, std::nullopt)->at_millis;
  return true;
}

void CompactionWatch::start_rescan(size_t partitions) {
  is_suspect_ = false;
  const std::vector<int64_t> firsts = consumer_.first_offsets(partitions);
  // Unless a topic is compacted, a row whose message is not there may still be good. With unknown settings a
  // rescan is safe only if nothing but compaction can have removed a message.
  const bool has_expired = std::ranges::max(firsts) > 0;
  if (!settings() && (has_changed_topic_ || has_expired)) {
    loss_ =
        "if the topic is compacted, the table may have missed deletes; Weir needs DescribeConfigs to tell";
    return;
  }
  if (settings_ && !settings_->is_compacted) return;
  if (has_expired)
    loss_ =
        "the table may have missed deletes, so it drops the keys that the topic lacks, also those whose "
        "messages have expired";
  rescanner_ = std::make_unique<Consumer>(address_, consumer_.supervisor());
  rescanner_->count_partitions();
  for (size_t id = 0; id < partitions; ++id) rescanner_->start(static_cast<int32_t>(id), firsts[id]);
  has_ended_.assign(partitions, false);
}

Rescan CompactionWatch::read_on(size_t max_rows) {
  Rescan part;
  rescanner_->poll();
  {
    const Polled polled = rescanner_->take(max_rows, 10ms);
    std::vector<Envelope> messages;
    for (const rd_kafka_message_t* item : polled.items()) {
      if (item->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        has_ended_.at(item->partition) = true;
      } else if (item->err) {
        throw rescanner_->read_failure(*item);
      } else if (item->payload) {
        messages.push_back(envelope_of(*item));
      }
    }
    if (!messages.empty()) part.decoded = rows_.decode(messages, has_ended_.size());
  }
  part.decoded.bad_rows.clear();
  part.is_last = std::ranges::count(has_ended_, false) == 0;
  if (part.is_last) rescanner_.reset();
  return part;
}

}  // namespace weir::kafka
