#include "connectors/kafka/topic_identity.h"

#include <xxhash.h>

#include <algorithm>

#include "connectors/kafka/topic_settings.h"

namespace weir::kafka {
namespace {

using namespace std::chrono_literals;

// An old message would be the first that retention deletes.
constexpr auto kRenewalInterval = 10s;
constexpr auto kSampleTimeout = 20s;

// It fetches as little as it can, and never waits at the broker. Any message will do, even an aborted one.
Properties sampling_properties() {
  return {{"isolation.level", "read_uncommitted"},
          {"fetch.min.bytes", "1"},
          {"fetch.wait.max.ms", "0"},
          {"max.partition.fetch.bytes", "1024"},
          {"queued.min.messages", "1"}};
}

}  // namespace

TopicIdentity::TopicIdentity(const Address& address, Supervisor& supervisor, std::optional<Fingerprint> saved)
    : consumer_(address, supervisor, sampling_properties()),
      partitions_(consumer_.count_partitions()),
      fingerprint_(saved) {}

bool TopicIdentity::verify() {
  consumer_.poll();
  // The next one is taken first, so that the comparison vouches for it too.
  const bool renews = !fingerprint_ || Clock::now() >= renew_at_;
  const std::optional<Fingerprint> next = renews ? take_fingerprint() : std::nullopt;
  const Verdict verdict = fingerprint_ ? compare(*fingerprint_) : Verdict::MessageIsGone;
  if (verdict == Verdict::Different) return false;
  if (verdict == Verdict::MessageIsGone && !renews) {
    renew_at_ = {};
    return verify();
  }
  // An idle topic keeps the one it has, so that there is nothing to log.
  if (next && (!fingerprint_ || next->hash != fingerprint_->hash)) fingerprint_ = next;
  return true;
}

void TopicIdentity::accept() { fingerprint_ = take_fingerprint(); }

bool TopicIdentity::is_unused() { return std::ranges::max(consumer_.end_offsets(partitions_)) == 0; }

TopicIdentity::Verdict TopicIdentity::compare(const Fingerprint& known) {
  if (known.partition >= partitions_) return Verdict::Different;
  const Sample found = first_from(known.partition, known.offset);
  if (!found.error && found.offset == known.offset)
    return found.hash == known.hash ? Verdict::Same : Verdict::Different;
  if (found.error == RD_KAFKA_RESP_ERR__BAD_MSG) return Verdict::MessageIsGone;
  if (consumer_.end_offsets(partitions_)[known.partition] <= known.offset) return Verdict::Different;
  const int64_t first_offset = consumer_.first_offsets(partitions_)[known.partition];
  if (first_offset > known.offset) return Verdict::MessageIsGone;
  // The partition has grown past the offset since it was sampled.
  if (found.error == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET || found.offset == known.offset)
    return compare(known);

  // Either compaction has removed the message, or another topic has a transaction's marker in its place. In
  // that case what comes before it was written after the fingerprint was taken.
  const std::optional<TopicSettings> settings = describe_topic(consumer_);
  if (settings && !settings->is_compacted) return Verdict::Different;
  const Sample first = first_from(known.partition, first_offset);
  const bool is_newer = first.timestamp_millis > known.taken_at_millis &&
                        first.timestamp_millis < now_millis() + 24h / 1ms;  // later ones are mistakes
  return !first.error && first.offset < known.offset && is_newer ? Verdict::Different
                                                                 : Verdict::MessageIsGone;
}

std::optional<Fingerprint> TopicIdentity::take_fingerprint() {
  renew_at_ = Clock::now() + kRenewalInterval;
  partitions_ = consumer_.count_partitions();
  const std::vector<int64_t> firsts = consumer_.first_offsets(partitions_);
  const std::vector<int64_t> ends = consumer_.end_offsets(partitions_);
  int32_t fullest = 0;
  for (int32_t id = 1; id < partitions_; ++id) {
    if (ends[id] - firsts[id] > ends[fullest] - firsts[fullest]) fullest = id;
  }
  // The last offsets may be markers of transactions.
  for (int64_t from = ends[fullest], step = 1; from > firsts[fullest]; step *= 4) {
    from = std::max(from - step, firsts[fullest]);
    if (const Sample found = first_from(fullest, from); !found.error)
      return Fingerprint{fullest, found.offset, found.hash, std::max(now_millis(), found.timestamp_millis)};
  }
  return std::nullopt;
}

TopicIdentity::Sample TopicIdentity::first_from(int32_t partition, int64_t offset) {
  consumer_.start(partition, offset);
  const Clock::time_point deadline = Clock::now() + kSampleTimeout;
  for (auto wait = 2ms; Clock::now() < deadline; wait = std::min(2 * wait, 500ms)) {
    const Polled polled = consumer_.take(1, wait);
    if (polled.items().empty()) {
      // librdkafka's thread may sleep for a second before it sees that it has something to fetch, unless it
      // has a request to send. This one also throws if the topic or the broker has gone.
      consumer_.poll();
      consumer_.end_offsets(partition + 1);
      continue;
    }
    consumer_.stop();
    const rd_kafka_message_t& item = *polled.items()[0];
    if (item.err == RD_KAFKA_RESP_ERR__PARTITION_EOF || item.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
        item.err == RD_KAFKA_RESP_ERR__BAD_MSG)
      return {item.err, item.offset};
    if (item.err) throw consumer_.read_failure(item);
    const Envelope message = envelope_of(item);
    const uint64_t of_key = XXH3_64bits_withSeed(item.key, item.key_len, message.timestamp_millis);
    return {item.err, item.offset, message.timestamp_millis,
            XXH3_64bits_withSeed(item.payload, item.len, of_key)};
  }
  throw consumer_.failure(fmt::format("read partition {}", partition), "its leader does not answer");
}

}  // namespace weir::kafka
