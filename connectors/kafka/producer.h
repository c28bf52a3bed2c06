#pragma once

#include <optional>
#include <vector>

#include "connectors/kafka/client.h"

namespace weir::kafka {

// A sink's position, which is kept as the offset that a consumer group has in the topic's first partition.
// The group has the name of the transactional id.
struct GroupOffset {
  int64_t step;
  std::string_view sink;  // its identity
};

// Writes transactions. It fences any earlier producer with its transactional id, and so settles what that one
// left open. After any failure it must be replaced.
class Producer final : public Client {
 public:
  // The address has a transactional.id.
  Producer(const Address& address, Supervisor& supervisor);
  ~Producer();

  // The step that has been committed for that sink, unless Kafka has forgotten it.
  std::optional<int64_t> committed_step(const Address& address, std::string_view sink);
  // Throws if the rights that a commit needs are missing.
  void try_commit(std::string_view sink);

  void begin();
  // A key or value with no data() is absent.
  void send(std::string_view key, std::string_view value);
  // Returns once the broker has all the messages.
  void flush();
  void commit(GroupOffset position);

  // For each partition that it has written to, the offset after its last message.
  const std::map<int32_t, int64_t>& written_ends() const { return written_ends_; }
  // The sizes of the messages in batches that the broker has refused as too large.
  const std::vector<size_t>& oversized() const { return oversized_; }

 private:
  static void on_delivery(rd_kafka_t* handle, const rd_kafka_message_t* message, void* self);
  void persist(std::string_view action, const std::function<rd_kafka_error_t*(int timeout_ms)>& call);
  void add_position(GroupOffset position);
  SqlError explain(std::string_view action, rd_kafka_resp_err_t code, std::string_view cause) const;

  std::string group_;
  bool is_in_transaction_ = false;
  rd_kafka_resp_err_t delivery_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;  // the first
  std::vector<size_t> oversized_;
  std::map<int32_t, int64_t> written_ends_;
};

}  // namespace weir::kafka
