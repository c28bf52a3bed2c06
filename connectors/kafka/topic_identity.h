#pragma once

#include <optional>

#include "connectors/kafka/consumer.h"
#include "connectors/kafka/positions.h"

namespace weir::kafka {

// Tells a topic from a later one with the same name. librdkafka 2.0 does not show a topic's id, but a message
// never changes, so this remembers a recent one and reads it again.
class TopicIdentity {
 public:
  TopicIdentity(const Address& address, Supervisor& supervisor, std::optional<Fingerprint> saved);

  // Whether it is still the same topic. If so, all that was read or written before the call was that topic's.
  bool verify();
  // Takes the topic that has the name at present for the right one.
  void accept();

  // There is no fingerprint until the topic has had a message.
  const std::optional<Fingerprint>& fingerprint() const { return fingerprint_; }
  // Whether no message has ever been written to the topic.
  bool is_unused();

 private:
  enum class Verdict : uint8_t { Same, Different, MessageIsGone };

  struct Sample {
    rd_kafka_resp_err_t error;  // PARTITION_EOF if there is no message
    int64_t offset;
    int64_t timestamp_millis;
    uint64_t hash;
  };

  Verdict compare(const Fingerprint& known);
  std::optional<Fingerprint> take_fingerprint();
  Sample first_from(int32_t partition, int64_t offset);

  Consumer consumer_;
  int32_t partitions_;
  std::optional<Fingerprint> fingerprint_;
  Clock::time_point renew_at_;
};

}  // namespace weir::kafka
