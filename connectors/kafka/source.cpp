#include <algorithm>

#include "common/encoding/tagged.h"
#include "common/strings.h"
#include "connectors/kafka/compaction_watch.h"
#include "connectors/kafka/kafka.h"
#include "connectors/kafka/topic_identity.h"

namespace weir::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollTime = 50ms;
// It is how new partitions are found, and a broker that no longer answers.
constexpr auto kMetadataInterval = 2s;
constexpr auto kVerifiedWhileIdle = 5s;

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

class KafkaFeed final : public Feed {
 public:
  KafkaFeed(const SourceRecipe& recipe, const Start& start, SourcePosition saved)
      : supervisor_(start.supervisor),
        consumer_(recipe.address, supervisor_),
        identity_(recipe.address, supervisor_, saved.fingerprint),
        rows_(recipe.rows, saved.key_order) {
    const bool is_new = start.position.empty();
    const bool is_replaced = !identity_.verify();
    if (is_replaced) {
      if (!start.is_reset) throw replaced();
      identity_.accept();
      saved.offsets.clear();
      losses_.push_back("ALTER has gone on with a new topic, and without what was unread in the old one");
    }
    add_partitions(consumer_.count_partitions(), saved.offsets,
                   {.goes_to_end = (is_new || start.is_reset) && recipe.starts_at_end,
                    .may_skip = is_new || start.is_reset,
                    .is_new = is_new});
    if (!recipe.rows.takes_tombstones) return;
    compaction_.emplace(recipe.address, recipe.rows, consumer_, saved.compaction);
    if (!losses_.empty()) compaction_->note_reset(is_replaced);
  }

  Fetched fetch(size_t max_rows) override {
    if (failure_) throw_failure();
    check_cluster();
    const Polled polled =
        consumer_.take(max_rows, compaction_ && compaction_->is_rescanning() ? 0ms : kPollTime);
    const Clock::time_point now = Clock::now();
    const Clock::duration since_poll = now - std::exchange(polled_at_, now);
    if (now - verified_at_ >= (polled.items().empty() ? kVerifiedWhileIdle : trusted_time(since_poll)))
      verify_topic();

    const std::vector<Envelope> messages = messages_of(polled);
    Fetched fetched{.losses = std::exchange(losses_, {}), .has_caught_up = true};
    if (!messages.empty()) fetched.decoded = rows_.decode(messages, partitions_.size());
    // A long gap between polls is time in which it was not listening.
    const int64_t waited = std::min<Clock::duration>(since_poll, 200ms) / 1us;
    SourcePosition position{.offsets = describe_partitions(waited, fetched)};
    if (compaction_) {
      fetched.rescan = compaction_->advance(position.offsets, max_rows);
      if (fetched.rescan && fetched.rescan->is_last) verify_topic();
      if (std::optional<std::string> loss = compaction_->take_loss())
        fetched.losses.push_back(std::move(*loss));
      position.compaction = compaction_->state();
    }
    position.fingerprint = identity_.fingerprint();
    position.key_order = rows_.key_order();
    fetched.position = encoded(position);
    wake_fetchers(polled.items().size(), fetched.lag);
    return fetched;
  }

 private:
  struct Choice {
    bool goes_to_end = false;
    bool may_skip = false;
    bool is_new = false;
  };

  void check_cluster() {
    consumer_.poll();
    if (consumer_.was_cut_off()) {
      supervisor_.report(consumer_.failure("reach a broker", "every connection has been lost"));
    } else if (Clock::now() < checked_at_ + kMetadataInterval) {
      return;
    }
    add_partitions(consumer_.count_partitions(), {}, {});
  }

  // For how long after a verification messages cannot be from a new topic. To delete, create and fill one
  // takes many round trips to the broker, where a verification takes one. And unless the source has stood
  // still, librdkafka finds the topic gone meanwhile, and rests for 500 ms.
  Clock::duration trusted_time(Clock::duration since_poll) const {
    if (!identity_.fingerprint() || since_poll > 2 * kPollTime) return {};
    return std::min<Clock::duration>(10 * verification_time_, 400ms);
  }

  void verify_topic() {
    const Clock::time_point now = Clock::now();
    if (!identity_.verify()) throw replaced();
    verified_at_ = now;
    // It follows a lasting slowdown, and takes no notice of a single one.
    verification_time_ = std::min<Clock::duration>(Clock::now() - now, 2 * verification_time_ + 100us);
  }

  // Returns the messages before the first error, which is kept for the next fetch.
  std::vector<Envelope> messages_of(const Polled& polled) {
    std::vector<Envelope> messages;
    bool has_gap = false;
    for (const rd_kafka_message_t* item : polled.items()) {
      const bool is_end = item->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
      if (item->err && !is_end) {
        failure_ = consumer_.read_failure(*item);
        is_damaged_ = item->err == RD_KAFKA_RESP_ERR__BAD_MSG;
        break;
      }
      Partition& partition = partitions_.at(item->partition);
      partition.is_at_end = is_end;
      partition.has_been_at_end |= is_end;
      has_gap |= item->offset > partition.next;
      // The end may lie past markers of transactions, which are no messages.
      partition.next = std::max(partition.next, is_end ? item->offset : item->offset + 1);
      if (is_end) continue;
      partition.quiet_micros = 0;
      messages.push_back(envelope_of(*item));
    }
    if (has_gap && compaction_) compaction_->note_gap();
    return messages;
  }

  // Connecting again finds out which offsets are gone. Damage lasts, and would only be met again at once.
  [[noreturn]] void throw_failure() const {
    if (is_damaged_) supervisor_.back_off(*failure_, 5s);
    throw SqlError(*failure_);
  }

  // Returns each partition's next offset.
  std::vector<int64_t> describe_partitions(int64_t waited_micros, Fetched& fetched) {
    std::vector<int64_t> offsets;
    for (Partition& partition : partitions_) {
      int64_t low = 0;
      int64_t high = 0;
      rd_kafka_get_watermark_offsets(consumer_.get(), consumer_.topic_name().c_str(),
                                     static_cast<int32_t>(offsets.size()), &low, &high);
      const int64_t lag = std::max({high, partition.first_end, partition.next}) - partition.next;
      const bool has_unread = !partition.is_at_end || lag > 0;
      partition.quiet_micros = has_unread ? 0 : partition.quiet_micros + waited_micros;
      offsets.push_back(partition.next);
      fetched.partitions.push_back({partition.next, lag, partition.quiet_micros});
      fetched.lag += lag;
      fetched.has_unread |= has_unread;
      fetched.has_caught_up &= partition.has_been_at_end || partition.next >= partition.first_end;
    }
    return offsets;
  }

  // librdkafka stops fetching when its queue is full, and looks again only after a second, or when it has a
  // request to send.
  void wake_fetchers(size_t taken, int64_t lag) {
    const size_t queued = consumer_.queued();
    if (queued + taken > std::exchange(queued_, queued)) filled_at_ = polled_at_;
    most_queued_ = std::max(most_queued_, queued + taken);
    if (lag <= static_cast<int64_t>(queued) || 2 * queued >= most_queued_ || polled_at_ - filled_at_ < 10ms)
      return;
    most_queued_ = queued;
    consumer_.end_offsets(partitions_.size());
  }

  void add_partitions(int32_t count, const std::vector<int64_t>& saved, Choice choice) {
    checked_at_ = Clock::now();
    consumer_.was_cut_off();
    if (count < std::ssize(saved) && !choice.may_skip)
      throw pause_because(fmt::format("has {} partitions, and had {}", count, saved.size()));
    const auto first = static_cast<int32_t>(partitions_.size());
    if (count <= first) return;

    const std::vector<int64_t> lows = consumer_.first_offsets(count);
    const std::vector<int64_t> highs = consumer_.end_offsets(count);
    std::vector<std::string> gaps;
    for (int32_t id = first; id < count; ++id) {
      const auto [low, high] = std::pair(lows[id], highs[id]);
      const int64_t had = id < std::ssize(saved) ? saved[id] : 0;
      const int64_t next = choice.goes_to_end ? high : had < low || had > high ? low : had;
      if (next > had) gaps.push_back(fmt::format("offsets {} to {} of partition {}", had, next - 1, id));
      if (next < had)
        gaps.push_back(fmt::format("offset {} of partition {}, which ends at {}", had, id, high));
      partitions_.push_back({next, high});
    }
    if (!gaps.empty() && !choice.may_skip) throw pause_because("no longer has " + join(gaps, "; "));
    if (!gaps.empty() && !choice.is_new) losses_.push_back("ALTER has skipped " + join(gaps, "; "));
    for (int32_t id = first; id < count; ++id) consumer_.start(id, partitions_[id].next);
  }

  SqlError replaced() const {
    return pause_because("has been deleted and created again, or has lost messages");
  }

  SqlError pause_because(std::string_view what) const {
    return SqlError(sqlstate::kNotInPrerequisiteState,
                    "Kafka topic \"{}\" {}; ALTER ... SET (offset = 'earliest') goes on with what is there",
                    consumer_.topic_name(), what);
  }

  Supervisor& supervisor_;
  Consumer consumer_;
  TopicIdentity identity_;
  std::optional<CompactionWatch> compaction_;  // of a table that has a primary key
  MessageRows rows_;
  std::vector<Partition> partitions_;
  std::vector<std::string> losses_;
  std::optional<SqlError> failure_;
  bool is_damaged_ = false;
  size_t queued_ = 0;
  size_t most_queued_ = 0;  // since the fetchers were last woken
  Clock::time_point filled_at_;
  Clock::time_point checked_at_;
  Clock::time_point verified_at_;
  Clock::duration verification_time_{};
  Clock::time_point polled_at_ = Clock::now();
};

class KafkaSource final : public FeedSource {
 public:
  explicit KafkaSource(SourceRecipe recipe) : recipe_(std::move(recipe)) {}

  std::unique_ptr<Feed> connect(const Feed::Start& start) const override {
    return std::make_unique<KafkaFeed>(recipe_, start, decoded<SourcePosition>(start.position));
  }

 private:
  SourceRecipe recipe_;
};

}  // namespace
}  // namespace weir::kafka

std::unique_ptr<weir::Source> weir::kafka_source(OptionReader& options, const SourceContext& context) {
  return std::make_unique<kafka::KafkaSource>(kafka::SourceRecipe{
      kafka::Address::from_options(options, kafka::Consumer::fixed_properties(), context.is_restored),
      RowRecipe::from_options(options, context),
      options.choice("offset", {"earliest", "latest"}) == "latest"});
}
