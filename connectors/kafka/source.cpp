#include <algorithm>

#include "common/fields.h"
#include "common/strings.h"
#include "connectors/formats/message_rows.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/kafka.h"

namespace weir::kafka {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kPollMillis = 50;
// It is how new partitions are found, and a broker that no longer answers.
constexpr auto kMetadataInterval = 2s;

Envelope envelope_of(const rd_kafka_message_t& message) {
  return {{static_cast<const char*>(message.payload), message.len},
          {static_cast<const char*>(message.key), message.key_len},
          message.partition,
          message.offset,
          rd_kafka_message_timestamp(&message, nullptr)};
}

struct SourceRecipe {
  Address address;
  RowRecipe rows;
  bool starts_at_end;
};

struct Partition {
  int64_t next = 0;
  int64_t first_end = 0;  // its end when it was found
  bool is_at_end = false;
  bool has_been_at_end = false;
  int64_t quiet_micros = 0;
};

// What one poll has given: messages, and events that look like them.
class Polled {
 public:
  // A batch waits until it is full, so only its first is waited for.
  Polled(rd_kafka_queue_t* queue, size_t most) : items_(most) {
    ssize_t count = rd_kafka_consume_batch_queue(queue, kPollMillis, items_.data(), 1);
    if (count > 0 && most > 1)
      count += std::max<ssize_t>(rd_kafka_consume_batch_queue(queue, 0, &items_[1], most - 1), 0);
    items_.resize(std::max<ssize_t>(count, 0));
  }
  Polled(const Polled&) = delete;
  Polled& operator=(const Polled&) = delete;
  ~Polled() { std::ranges::for_each(items_, rd_kafka_message_destroy); }

  const std::vector<rd_kafka_message_t*>& items() const { return items_; }

 private:
  std::vector<rd_kafka_message_t*> items_;
};

class KafkaFeed final : public Feed {
 public:
  KafkaFeed(const SourceRecipe& recipe, const Start& start)
      : link_(start.link),
        client_(RD_KAFKA_CONSUMER, recipe.address, {{"group.id", "weir"}, {"fetch.wait.max.ms", "100"}},
                start.link),
        queue_(rd_kafka_queue_get_consumer(client_.get()), rd_kafka_queue_destroy),
        rows_(recipe.rows) {
    const bool is_new = start.position.empty();
    add_partitions(client_.count_partitions(), from_bytes<std::vector<int64_t>>(start.position),
                   {.goes_to_end = (is_new || start.is_reset) && recipe.starts_at_end,
                    .may_skip = is_new || start.is_reset,
                    .is_new = is_new});
  }

  Fetched fetch(size_t max_rows) override {
    check_cluster();
    const Polled polled(queue_.get(), max_rows);
    // A long gap between polls is time in which it was not listening.
    const Clock::time_point now = Clock::now();
    const int64_t waited = std::min<Clock::duration>(now - std::exchange(polled_at_, now), 200ms) / 1us;

    std::vector<Envelope> messages;
    for (const rd_kafka_message_t* item : polled.items()) {
      if (take(*item)) messages.push_back(envelope_of(*item));
    }
    Fetched fetched{.losses = std::exchange(losses_, {}), .has_caught_up = true};
    if (!messages.empty()) fetched.decoded = rows_.decode(messages, partitions_.size());
    std::vector<int64_t> position;
    for (Partition& partition : partitions_) {
      int64_t low = 0;
      int64_t high = 0;
      rd_kafka_get_watermark_offsets(client_.get(), client_.topic_name().c_str(),
                                     static_cast<int32_t>(position.size()), &low, &high);
      const int64_t lag = std::max({high, partition.first_end, partition.next}) - partition.next;
      const bool has_unread = !partition.is_at_end || lag > 0;
      partition.quiet_micros = has_unread ? 0 : partition.quiet_micros + waited;
      position.push_back(partition.next);
      fetched.partitions.push_back({partition.next, lag, partition.quiet_micros});
      fetched.lag += lag;
      fetched.has_unread |= has_unread;
      fetched.has_caught_up &= partition.has_been_at_end || partition.next >= partition.first_end;
    }
    fetched.position = to_bytes(position);
    rouse_fetchers(polled.items().size(), fetched.lag);
    return fetched;
  }

 private:
  struct Choice {
    bool goes_to_end = false;
    bool may_skip = false;
    bool is_new = false;
  };

  void check_cluster() {
    client_.poll();
    if (client_.was_cut_off()) {
      link_.report(client_.failure("reach a broker", "every connection has been lost"));
    } else if (Clock::now() < checked_at_ + kMetadataInterval) {
      return;
    }
    add_partitions(client_.count_partitions(), {}, {});
  }

  // librdkafka stops fetching when its queue is full, and looks again only after a second, or when it has a
  // request to send.
  void rouse_fetchers(size_t taken, int64_t lag) {
    const size_t queued = rd_kafka_queue_length(queue_.get());
    if (queued + taken > std::exchange(queued_, queued)) filled_at_ = polled_at_;
    most_queued_ = std::max(most_queued_, queued + taken);
    if (lag <= static_cast<int64_t>(queued) || 2 * queued >= most_queued_ || polled_at_ - filled_at_ < 10ms)
      return;
    most_queued_ = queued;
    offsets_at(RD_KAFKA_OFFSET_END, 0, static_cast<int32_t>(partitions_.size()));
  }

  // Of those from `first` on. `which` stands for the beginning or the end.
  std::vector<int64_t> offsets_at(int64_t which, int32_t first, int32_t count) {
    std::vector<int64_t> offsets;
    client_.request("find the offsets", [&](int timeout_ms) {
      const PartitionList list = new_partition_list();
      for (int32_t id = first; id < count; ++id)
        rd_kafka_topic_partition_list_add(list.get(), client_.topic_name().c_str(), id)->offset = which;
      rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(client_.get(), list.get(), timeout_ms);
      offsets.clear();
      for (const rd_kafka_topic_partition_t& found : std::span(list->elems, list->cnt)) {
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
          code = found.offset < 0 && !found.err ? RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE : found.err;
        offsets.push_back(found.offset);
      }
      return code;
    });
    return offsets;
  }

  void add_partitions(int32_t count, const std::vector<int64_t>& saved, Choice choice) {
    checked_at_ = Clock::now();
    client_.was_cut_off();
    if (count < std::ssize(saved) && !choice.may_skip)
      throw gap(fmt::format("has {} partitions, and had {}", count, saved.size()));
    const auto first = static_cast<int32_t>(partitions_.size());
    if (count <= first) return;

    const std::vector<int64_t> lows = offsets_at(RD_KAFKA_OFFSET_BEGINNING, first, count);
    const std::vector<int64_t> highs = offsets_at(RD_KAFKA_OFFSET_END, first, count);
    const PartitionList assignment = new_partition_list();
    std::vector<std::string> gaps;
    for (int32_t id = first; id < count; ++id) {
      const auto [low, high] = std::pair(lows[id - first], highs[id - first]);
      const int64_t had = id < std::ssize(saved) ? saved[id] : 0;
      const int64_t next = choice.goes_to_end ? high : had < low || had > high ? low : had;
      if (next > had) gaps.push_back(fmt::format("offsets {} to {} of partition {}", had, next - 1, id));
      if (next < had)
        gaps.push_back(fmt::format("offset {} of partition {}, which ends at {}", had, id, high));
      partitions_.push_back({next, high});
      rd_kafka_topic_partition_list_add(assignment.get(), client_.topic_name().c_str(), id)->offset = next;
    }
    if (!gaps.empty() && !choice.may_skip) throw gap("no longer has " + join(gaps, "; "));
    if (!gaps.empty() && !choice.is_new) losses_.push_back("ALTER has skipped " + join(gaps, "; "));
    if (const Owned<rd_kafka_error_t> error(rd_kafka_incremental_assign(client_.get(), assignment.get()),
                                            rd_kafka_error_destroy);
        error)
      throw client_.failure("read the partitions", rd_kafka_error_string(error.get()));
  }

  SqlError gap(std::string_view what) const {
    return SqlError(sqlstate::kNotInPrerequisiteState,
                    "Kafka topic \"{}\" {}; ALTER ... SET (offset = 'earliest') goes on with what is there",
                    client_.topic_name(), what);
  }

  // Returns whether it is a message.
  bool take(const rd_kafka_message_t& item) {
    // Connecting again finds out which offsets are gone.
    if (item.err != RD_KAFKA_RESP_ERR_NO_ERROR && item.err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
      throw client_.failure("read messages", rd_kafka_message_errstr(&item));
    Partition& partition = partitions_.at(item.partition);
    partition.is_at_end = item.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    partition.has_been_at_end |= partition.is_at_end;
    // The end may lie past markers of transactions, which are no messages.
    partition.next = std::max(partition.next, partition.is_at_end ? item.offset : item.offset + 1);
    if (!partition.is_at_end) partition.quiet_micros = 0;
    return !partition.is_at_end;
  }

  Link& link_;
  Client client_;
  Owned<rd_kafka_queue_t> queue_;
  MessageRows rows_;
  std::vector<Partition> partitions_;
  std::vector<std::string> losses_;
  size_t queued_ = 0;
  size_t most_queued_ = 0;  // since the fetchers were last roused
  Clock::time_point filled_at_;
  Clock::time_point checked_at_;
  Clock::time_point polled_at_ = Clock::now();
};

class KafkaSource final : public FeedSource {
 public:
  explicit KafkaSource(SourceRecipe recipe) : recipe_(std::move(recipe)) {}

  std::unique_ptr<Feed> connect(const Feed::Start& start) const override {
    return std::make_unique<KafkaFeed>(recipe_, start);
  }

 private:
  SourceRecipe recipe_;
};

}  // namespace
}  // namespace weir::kafka

std::unique_ptr<weir::Source> weir::kafka_source(OptionReader& options, const SourceContext& context) {
  const kafka::Properties fixed{{"auto.offset.reset", "error"},
                                {"enable.auto.commit", "false"},
                                {"enable.auto.offset.store", "false"},
                                {"enable.partition.eof", "true"}};
  return std::make_unique<kafka::KafkaSource>(
      kafka::SourceRecipe{kafka::Address::from_options(options, fixed, context.is_restored),
                          RowRecipe::from_options(options, context),
                          options.choice("offset", {"earliest", "latest"}) == "latest"});
}
