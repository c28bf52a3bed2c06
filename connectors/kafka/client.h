#pragma once

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "common/options/options.h"
#include "connectors/supervisor.h"

namespace weir::kafka {

using Clock = std::chrono::steady_clock;
using Properties = std::map<std::string, std::string>;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t>;

PartitionList new_partition_list();
// The time of day, as Kafka counts it.
int64_t now_millis();

// The options that the source and the sink share.
struct Address {
  // `fixed` are the properties on which the connector's promise rests, and which options may not change.
  // A definition that is restored with such an option gets the fixed value.
  static Address from_options(OptionReader& options, const Properties& fixed, bool is_restored);

  std::string topic;
  Properties properties;
};

// What a producer and a consumer have in common.
class Client {
 public:
  // `configure` may set callbacks, whose opaque pointer is this client.
  Client(rd_kafka_type_t type, const Address& address, const Properties& defaults, Supervisor& supervisor,
         void (*configure)(rd_kafka_conf_t&) = nullptr);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  rd_kafka_t* get() const { return handle_.get(); }
  rd_kafka_topic_t* topic() const { return topic_.get(); }
  const std::string& topic_name() const { return topic_name_; }
  Supervisor& supervisor() const { return supervisor_; }

  // Hears what librdkafka has to say. Throws if it cannot go on.
  void poll(int timeout_ms = 0);
  // Whether it has lost every connection since this was last asked.
  bool was_cut_off() { return std::exchange(is_cut_off_, false); }
  SqlError failure(std::string_view action, std::string_view cause) const;

  // Makes a request, which is given its time-out, until it has an answer. Throws after some seconds.
  void request(std::string_view action, const std::function<rd_kafka_resp_err_t(int)>& ask);
  // Throws if there is no such topic.
  int32_t count_partitions();

 private:
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* self);

  Supervisor& supervisor_;
  std::string topic_name_;
  std::string last_cause_;
  bool is_refused_ = false;
  bool is_cut_off_ = false;
  Owned<rd_kafka_t> handle_;
  Owned<rd_kafka_topic_t> topic_;
};

}  // namespace weir::kafka
