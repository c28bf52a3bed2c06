#pragma once

#include <vector>

#include "connectors/kafka/client.h"
#include "connectors/message_rows.h"

namespace weir::kafka {

Envelope envelope_of(const rd_kafka_message_t& message);

// What one poll has given: messages, and events that look like them.
class Polled {
 public:
  Polled(rd_kafka_queue_t* queue, size_t most, std::chrono::milliseconds wait);
  Polled(const Polled&) = delete;
  Polled& operator=(const Polled&) = delete;
  ~Polled();

  const std::vector<rd_kafka_message_t*>& items() const { return items_; }

 private:
  std::vector<rd_kafka_message_t*> items_;
};

// Reads partitions from given offsets. It has no consumer group, so it needs no right but to read the topic.
class Consumer final : public Client {
 public:
  // The properties that a consumer depends on.
  static Properties fixed_properties();

  // `overrides` win over the address's properties.
  Consumer(const Address& address, Supervisor& supervisor, const Properties& overrides = {});
  ~Consumer();

  void start(int32_t partition, int64_t offset);
  // Stops reading all partitions. What has been fetched is dropped.
  void stop();

  // `wait` is for the first item only.
  Polled take(size_t most, std::chrono::milliseconds wait) { return {queue_.get(), most, wait}; }
  size_t queued() const { return rd_kafka_queue_length(queue_.get()); }
  // Explains an item that is an error.
  SqlError read_failure(const rd_kafka_message_t& item) const;

  // Where each of the first `count` partitions begins, and where it ends.
  std::vector<int64_t> first_offsets(size_t count) { return offsets_at(RD_KAFKA_OFFSET_BEGINNING, count); }
  std::vector<int64_t> end_offsets(size_t count) { return offsets_at(RD_KAFKA_OFFSET_END, count); }

 private:
  std::vector<int64_t> offsets_at(int64_t which, size_t count);

  Owned<rd_kafka_queue_t> queue_;
  std::vector<int32_t> started_;
};

}  // namespace weir::kafka
