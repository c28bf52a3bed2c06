#include "connectors/kafka/consumer.h"

#include <algorithm>

namespace weir::kafka {
namespace {

Address consumer_address(Address address, Properties overrides) {
  overrides.merge(Consumer::fixed_properties());
  overrides.merge(address.properties);
  overrides.erase("group.id");
  return {std::move(address.topic), std::move(overrides)};
}

bool has_header(const rd_kafka_message_t& message, const char* name) {
  rd_kafka_headers_t* headers = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  return rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR &&
         rd_kafka_header_get_last(headers, name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR;
}

}  // namespace

Envelope envelope_of(const rd_kafka_message_t& message) {
  return {{static_cast<const char*>(message.payload), message.len},
          {static_cast<const char*>(message.key), message.key_len},
          message.partition,
          message.offset,
          rd_kafka_message_timestamp(&message, nullptr),
          has_header(message, "__debezium.oldkey")};
}

// A batch waits until it is full, so only its first item is waited for.
Polled::Polled(rd_kafka_queue_t* queue, size_t most, std::chrono::milliseconds wait) : items_(most) {
  ssize_t count = rd_kafka_consume_batch_queue(queue, static_cast<int>(wait.count()), items_.data(), 1);
  if (count > 0 && most > 1)
    count += std::max<ssize_t>(rd_kafka_consume_batch_queue(queue, 0, &items_[1], most - 1), 0);
  items_.resize(std::max<ssize_t>(count, 0));
}

Polled::~Polled() { std::ranges::for_each(items_, rd_kafka_message_destroy); }

Properties Consumer::fixed_properties() {
  return {{"auto.commit.enable", "false"},
          {"auto.offset.reset", "error"},
          {"check.crcs", "true"},
          {"enable.auto.commit", "false"},
          {"enable.auto.offset.store", "false"},
          {"enable.partition.eof", "true"}};
}

Consumer::Consumer(const Address& address, Supervisor& supervisor, const Properties& overrides)
    : Client(RD_KAFKA_CONSUMER, consumer_address(address, overrides), {{"fetch.wait.max.ms", "100"}},
             supervisor),
      queue_(rd_kafka_queue_new(get()), rd_kafka_queue_destroy) {}

Consumer::~Consumer() { stop(); }

void Consumer::start(int32_t partition, int64_t offset) {
  if (rd_kafka_consume_start_queue(topic(), partition, offset, queue_.get()) != 0)
    throw failure("read a partition", rd_kafka_err2str(rd_kafka_last_error()));
  started_.push_back(partition);
}

void Consumer::stop() {
  for (const int32_t partition : std::exchange(started_, {})) rd_kafka_consume_stop(topic(), partition);
}

SqlError Consumer::read_failure(const rd_kafka_message_t& item) const {
  return failure(fmt::format("read partition {}", item.partition), rd_kafka_message_errstr(&item));
}

// `which` stands for the beginning or the end.
std::vector<int64_t> Consumer::offsets_at(int64_t which, size_t count) {
  std::vector<int64_t> offsets;
  request("find the offsets", [&](int timeout_ms) {
    const PartitionList list = new_partition_list();
    for (int32_t id = 0; std::cmp_less(id, count); ++id)
      rd_kafka_topic_partition_list_add(list.get(), topic_name().c_str(), id)->offset = which;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(get(), list.get(), timeout_ms);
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

}  // namespace weir::kafka
