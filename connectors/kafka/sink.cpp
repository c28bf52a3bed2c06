#include <cstring>

#include "connectors/formats/encoding.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/kafka.h"

namespace weir::kafka {
namespace {

struct SinkRecipe {
  Address address;
  SinkContext context;
  EncoderMaker make_encoder;
};

Schema key_schema(const SinkContext& context) {
  Schema schema;
  for (const size_t ordinal : context.key) schema.push_back(context.schema[ordinal]);
  return schema;
}

std::string transactional_id(const Address& address, const std::string& identity) {
  const auto given = address.properties.find("transactional.id");
  return given == address.properties.end() ? identity : given->second;
}

// After any failure a new writer takes over. It fences this one, and so settles the open transaction.
class KafkaWriter final : public SinkWriter {
 public:
  KafkaWriter(const SinkRecipe& recipe, const Start& start)
      : link_(start.link),
        identity_(start.identity),
        group_(transactional_id(recipe.address, identity_)),
        key_(recipe.context.key),
        keys_(recipe.make_encoder(key_schema(recipe.context))),
        values_(recipe.make_encoder(recipe.context.schema)),
        // The partitioner is that of Java's clients.
        client_(
            RD_KAFKA_PRODUCER, recipe.address,
            {{"transactional.id", group_}, {"partitioner", "murmur2_random"}, {"socket.timeout.ms", "10000"}},
            link_) {
    client_.count_partitions();
    persist("start transactions",
            [&](int timeout_ms) { return rd_kafka_init_transactions(client_.get(), timeout_ms); });
    read_stored_step(recipe.address);
  }

  // An open transaction would hold up the topic's readers until it timed out.
  ~KafkaWriter() override {
    if (is_in_transaction_) rd_kafka_error_destroy(rd_kafka_abort_transaction(client_.get(), 1000));
    rd_kafka_purge(client_.get(),
                   RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
  }

  std::optional<int64_t> stored_step() const override { return stored_step_; }

  std::vector<BadRow> write(const SinkSteps& steps) override {
    client_.poll();
    client_.was_cut_off();  // a broker closes connections that are idle
    persist("begin a transaction", [&](int) { return rd_kafka_begin_transaction(client_.get()); });
    is_in_transaction_ = true;
    std::vector<BadRow> refused;
    const Rows keys = steps.rows.pick_columns(key_);
    for (size_t row = 0; row < steps.rows.count; ++row) {
      if (std::optional<SqlError> error = produce(steps, keys, row))
        refused.push_back({.error = std::move(*error), .rows_before = row});
    }
    commit(steps.last());
    is_in_transaction_ = false;
    return refused;
  }

 private:
  void persist(std::string_view action, const std::function<rd_kafka_error_t*(int timeout_ms)>& call) {
    constexpr int kCallMillis = 1000;
    constexpr int kTriesBeforeReport = 10;
    constexpr int kMostTimeOuts = 60;
    for (int tries = 1;; ++tries) {
      const Owned<rd_kafka_error_t> error(call(kCallMillis), rd_kafka_error_destroy);
      if (!error) return;
      const SqlError failure = client_.failure(action, rd_kafka_error_string(error.get()));
      if (rd_kafka_error_is_retriable(error.get()) == 0 &&
          !(tries < kMostTimeOuts && rd_kafka_error_code(error.get()) == RD_KAFKA_RESP_ERR__TIMED_OUT))
        throw SqlError(failure);
      client_.poll();
      if (client_.was_cut_off()) client_.count_partitions();
      if (tries >= kTriesBeforeReport) link_.report(failure);
    }
  }

  // A consumer that reads committed data waits for a transaction on these offsets to be settled.
  void read_stored_step(const Address& address) {
    Client reader(RD_KAFKA_CONSUMER, address, {{"group.id", group_}}, link_);
    reader.request("read the sink's position", [&](int timeout_ms) {
      const PartitionList list = new_partition_list();
      const rd_kafka_topic_partition_t& found =
          *rd_kafka_topic_partition_list_add(list.get(), client_.topic_name().c_str(), 0);
      const rd_kafka_resp_err_t code = rd_kafka_committed(reader.get(), list.get(), timeout_ms);
      if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
      if (std::string_view(static_cast<const char*>(found.metadata), found.metadata_size) == identity_)
        stored_step_ = found.offset;
      return found.err;
    });
  }

  // Returns why it never can be, if so.
  std::optional<SqlError> produce(const SinkSteps& steps, const Rows& keys, size_t row) {
    const auto encode = [row](Encoder& encoder, const Rows& rows, std::string& text) {
      text.clear();
      encoder.row(rows, row, text);
      text.pop_back();
      return text.data();
    };
    const bool has_value = key_.empty() || !steps.deletes[row];
    char* key = nullptr;
    char* value = nullptr;
    try {
      if (!key_.empty()) key = encode(*keys_, keys, key_text_);
      if (has_value) value = encode(*values_, steps.rows, value_text_);
    } catch (const SqlError& error) {
      return error;
    }
    while (rd_kafka_produce(client_.topic(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, value,
                            has_value ? value_text_.size() : 0, key, key_text_.size(), nullptr) != 0) {
      const rd_kafka_resp_err_t code = rd_kafka_last_error();
      if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
        return SqlError(sqlstate::kLimitExceeded, "the message is larger than kafka.message.max.bytes");
      if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL)
        throw client_.failure("write a message", rd_kafka_err2str(code));
      client_.poll(10);
    }
    return std::nullopt;
  }

  void commit(int64_t step) {
    // Saving the position ignores its time-out while no broker answers, so that is found out here.
    persist("write messages", [&](int timeout_ms) -> rd_kafka_error_t* {
      if (rd_kafka_flush(client_.get(), timeout_ms) == RD_KAFKA_RESP_ERR_NO_ERROR) return nullptr;
      return rd_kafka_error_new(RD_KAFKA_RESP_ERR__TIMED_OUT, "the broker has not acknowledged them");
    });
    const PartitionList position = new_partition_list();
    rd_kafka_topic_partition_t& entry =
        *rd_kafka_topic_partition_list_add(position.get(), client_.topic_name().c_str(), 0);
    entry.offset = step;
    entry.metadata_size = identity_.size();
    entry.metadata =
        std::memcpy(rd_kafka_mem_malloc(nullptr, identity_.size()), identity_.data(), identity_.size());
    const Owned<rd_kafka_consumer_group_metadata_t> group(
        rd_kafka_consumer_group_metadata_new(group_.c_str()), rd_kafka_consumer_group_metadata_destroy);
    persist("save the sink's position", [&](int timeout_ms) {
      return rd_kafka_send_offsets_to_transaction(client_.get(), position.get(), group.get(), timeout_ms);
    });
    persist("commit a transaction",
            [&](int timeout_ms) { return rd_kafka_commit_transaction(client_.get(), timeout_ms); });
  }

  Link& link_;
  std::string identity_;
  std::string group_;
  std::vector<size_t> key_;
  std::unique_ptr<Encoder> keys_;
  std::unique_ptr<Encoder> values_;
  std::string key_text_;
  std::string value_text_;
  Client client_;
  std::optional<int64_t> stored_step_;
  bool is_in_transaction_ = false;
};

class KafkaSink final : public Sink {
 public:
  explicit KafkaSink(SinkRecipe recipe) : recipe_(std::move(recipe)) {}

  std::unique_ptr<SinkWriter> connect(const SinkWriter::Start& start) const override {
    return std::make_unique<KafkaWriter>(recipe_, start);
  }

 private:
  SinkRecipe recipe_;
};

}  // namespace
}  // namespace weir::kafka

std::unique_ptr<weir::Sink> weir::kafka_sink(OptionReader& options, const SinkContext& context) {
  if (!options.with_prefix("kafka.group.id").empty())
    throw options.invalid("kafka.group.id",
                          "A sink's position is kept in a group named as its transactional.id.");
  Encoding(options).require_plain_line_breaks(options);
  const kafka::Properties fixed{
      {"enable.idempotence", "true"}, {"enable.auto.commit", "false"}, {"isolation.level", "read_committed"}};
  return std::make_unique<kafka::KafkaSink>(
      kafka::SinkRecipe{kafka::Address::from_options(options, fixed, context.is_restored), context,
                        output_format(options, context.zone, {.is_json = true, .may_have_header = false})});
}
