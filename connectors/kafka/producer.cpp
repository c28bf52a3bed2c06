#include "connectors/kafka/producer.h"

#include <cstring>

namespace weir::kafka {

// The partitioner is that of Java's clients.
Producer::Producer(const Address& address, Supervisor& supervisor)
    : Client(
          RD_KAFKA_PRODUCER, address, {{"partitioner", "murmur2_random"}, {"socket.timeout.ms", "10000"}},
          supervisor,
          [](rd_kafka_conf_t& configuration) { rd_kafka_conf_set_dr_msg_cb(&configuration, on_delivery); }),
      group_(address.properties.at("transactional.id")) {
  count_partitions();
  persist("start transactions",
          [&](int timeout_ms) { return rd_kafka_init_transactions(get(), timeout_ms); });
}

// An open transaction would hold up the topic's readers until it timed out.
Producer::~Producer() {
  if (is_in_transaction_) rd_kafka_error_destroy(rd_kafka_abort_transaction(get(), 1000));
  rd_kafka_purge(get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
  rd_kafka_poll(get(), 0);
}

void Producer::on_delivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* self) {
  Producer& producer = static_cast<Producer&>(*static_cast<Client*>(self));
  if (!message->err) {
    int64_t& end = producer.written_ends_[message->partition];
    end = std::max(end, message->offset + 1);
    return;
  }
  // Messages are purged when their transaction has failed, and its commit says why.
  if (message->err == RD_KAFKA_RESP_ERR__PURGE_QUEUE || message->err == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT)
    return;
  if (!producer.delivery_error_) producer.delivery_error_ = message->err;
  if (message->err == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
    producer.oversized_.push_back(message->key_len + message->len);
}

// A consumer that reads committed data waits for a transaction on these offsets to be settled.
std::optional<int64_t> Producer::committed_step(const Address& address, std::string_view sink) {
  std::optional<int64_t> step;
  Client reader(RD_KAFKA_CONSUMER, address, {{"group.id", group_}}, supervisor());
  reader.request("read the sink's position", [&](int timeout_ms) {
    const PartitionList list = new_partition_list();
    const rd_kafka_topic_partition_t& found =
        *rd_kafka_topic_partition_list_add(list.get(), topic_name().c_str(), 0);
    const rd_kafka_resp_err_t code = rd_kafka_committed(reader.get(), list.get(), timeout_ms);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
    if (std::string_view(static_cast<const char*>(found.metadata), found.metadata_size) == sink)
      step = found.offset;
    return found.err;
  });
  return step;
}

void Producer::try_commit(std::string_view sink) {
  begin();
  add_position({0, sink});
  persist("end a transaction", [&](int timeout_ms) { return rd_kafka_abort_transaction(get(), timeout_ms); });
  is_in_transaction_ = false;
}

void Producer::begin() {
  poll();
  was_cut_off();  // a broker closes connections that are idle
  persist("begin a transaction", [&](int) { return rd_kafka_begin_transaction(get()); });
  is_in_transaction_ = true;
}

void Producer::send(std::string_view key, std::string_view value) {
  // The value is only copied, although the parameter is not const.
  while (rd_kafka_produce(topic(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                          const_cast<char*>(value.data()), value.size(), key.data(), key.size(),
                          nullptr) != 0) {
    const rd_kafka_resp_err_t code = rd_kafka_last_error();
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      // The cause is usually that an earlier message has failed.
      flush();
      throw explain("write a message", code, rd_kafka_err2str(code));
    }
    poll(10);
  }
}

void Producer::flush() {
  persist("write messages", [&](int timeout_ms) -> rd_kafka_error_t* {
    // After a failure the other messages may never leave, so the wait is cut into short ones.
    constexpr int kSliceMillis = 100;
    for (int waited = 0; waited < timeout_ms; waited += kSliceMillis) {
      const rd_kafka_resp_err_t code = rd_kafka_flush(get(), kSliceMillis);
      if (delivery_error_)
        throw explain("write messages", delivery_error_, rd_kafka_err2str(delivery_error_));
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return nullptr;
    }
    return rd_kafka_error_new(RD_KAFKA_RESP_ERR__TIMED_OUT, "the broker has not acknowledged them");
  });
}

void Producer::commit(GroupOffset position) {
  add_position(position);
  persist("commit a transaction",
          [&](int timeout_ms) { return rd_kafka_commit_transaction(get(), timeout_ms); });
  is_in_transaction_ = false;
}

// It ignores its time-out while no broker answers, so the caller has just heard from one.
void Producer::add_position(GroupOffset position) {
  const PartitionList list = new_partition_list();
  rd_kafka_topic_partition_t& entry = *rd_kafka_topic_partition_list_add(list.get(), topic_name().c_str(), 0);
  entry.offset = position.step;
  entry.metadata_size = position.sink.size();
  entry.metadata = std::memcpy(rd_kafka_mem_malloc(nullptr, entry.metadata_size), position.sink.data(),
                               entry.metadata_size);
  const Owned<rd_kafka_consumer_group_metadata_t> group(rd_kafka_consumer_group_metadata_new(group_.c_str()),
                                                        rd_kafka_consumer_group_metadata_destroy);
  persist("save the sink's position", [&](int timeout_ms) {
    return rd_kafka_send_offsets_to_transaction(get(), list.get(), group.get(), timeout_ms);
  });
}

void Producer::persist(std::string_view action,
                       const std::function<rd_kafka_error_t*(int timeout_ms)>& call) {
  constexpr int kCallMillis = 1000;
  constexpr int kTriesBeforeReport = 10;
  constexpr int kMostTimeOuts = 60;
  for (int tries = 1;; ++tries) {
    const Owned<rd_kafka_error_t> error(call(kCallMillis), rd_kafka_error_destroy);
    if (!error) return;
    const rd_kafka_resp_err_t code = rd_kafka_error_code(error.get());
    const SqlError trouble = explain(action, code, rd_kafka_error_string(error.get()));
    if (rd_kafka_error_is_retriable(error.get()) == 0 &&
        !(tries < kMostTimeOuts && code == RD_KAFKA_RESP_ERR__TIMED_OUT))
      throw SqlError(trouble);
    poll();
    if (was_cut_off()) count_partitions();
    if (tries >= kTriesBeforeReport) supervisor().report(trouble);
  }
}

// weir.connectors shows only the message, so the advice is part of that.
SqlError Producer::explain(std::string_view action, rd_kafka_resp_err_t code, std::string_view cause) const {
  SqlError error = failure(action, cause);
  if (code == RD_KAFKA_RESP_ERR_INVALID_RECORD)
    error.message += "; if the topic is compacted, give the sink a key";
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
      code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
      code == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED) {
    error.code = sqlstate::kInsufficientPrivilege;
    error.message += fmt::format(
        R"(; a sink needs Write and Read on the topic, Read on group "{0}", and Write on transactional id "{0}")",
        group_);
  }
  return error;
}

}  // namespace weir::kafka
