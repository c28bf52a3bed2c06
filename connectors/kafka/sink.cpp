#include <algorithm>
#include <numeric>

#include "common/encoding/fields.h"
#include "connectors/formats/encoding.h"
#include "connectors/formats/message_keys.h"
#include "connectors/kafka/kafka.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/topic_identity.h"
#include "connectors/kafka/topic_settings.h"

namespace weir::kafka {
namespace {

// The least that a batch of one message adds to its key and value.
constexpr size_t kBatchOverheadBytes = 68;
// librdkafka's batch.size and message.max.bytes.
constexpr size_t kDefaultBytes = 1'000'000;
constexpr size_t kMostBytes = 1'000'000'000;

struct SinkRecipe {
  // Whether its messages make sense only together with the earlier ones.
  bool builds_on_topic() const { return !context.key.empty() || context.is_relation; }

  Address address;
  SinkContext context;
  EncoderMaker make_encoder;
  EncoderMaker make_utc_encoder;
};

// What is logged for a sink that builds on its topic. A data folder of format 1 has none.
struct SinkMark {
  static auto fields(auto& self) { return std::tie(self.fingerprint, self.normalizes_keys); }

  std::optional<Fingerprint> fingerprint;
  // If not, the topic has keys that are spelled as their rows were, and the sink must go on matching those.
  bool normalizes_keys = true;
};

// A part with no data() is absent.
struct RowMessage {
  std::string_view key;
  std::string_view value;
  std::string_view former_key;
  std::optional<SqlError> refusal;  // why the row can never be written
};

std::string property_or(const Address& address, const std::string& name, std::string otherwise) {
  const auto given = address.properties.find(name);
  return given == address.properties.end() ? std::move(otherwise) : given->second;
}

size_t size_property(const Address& address, const std::string& name) {
  return std::strtoull(property_or(address, name, std::to_string(kDefaultBytes)).c_str(), nullptr, 0);
}

std::string_view encode_row(Encoder& encoder, const Rows& rows, size_t row, std::string& text) {
  text.clear();
  encoder.row(rows, row, text);
  text.pop_back();
  return text;
}

class KafkaWriter final : public SinkWriter {
 public:
  KafkaWriter(const SinkRecipe& recipe, const Start& start)
      : link_(start.link),
        address_(recipe.address),
        identity_(start.identity),
        is_relation_(recipe.context.is_relation),
        key_(recipe.context.key),
        mark_(from_bytes<SinkMark>(start.mark)),
        values_(recipe.make_encoder(recipe.context.schema)) {
    address_.properties.emplace("transactional.id", identity_);
    fit_to_topic();
    client_message_bytes_ = size_property(address_, "message.max.bytes");
    start_producer();
    if (start.step == 0) producer_->try_commit(identity_);
    stored_step_ = producer_->committed_step(address_, identity_);

    const bool is_of_format_1 = start.mark.empty() && std::max(start.step, stored_step_.value_or(0)) > 0;
    if (is_of_format_1) mark_.normalizes_keys = false;
    for (const size_t ordinal : key_) key_schema_.push_back(recipe.context.schema[ordinal]);
    keys_ = (mark_.normalizes_keys ? recipe.make_utc_encoder : recipe.make_encoder)(key_schema_);
    if (!recipe.builds_on_topic()) return;
    topic_.emplace(recipe.address, link_, mark_.fingerprint);
    // Kafka deletes a topic's group offsets with it.
    if (is_of_format_1 && !stored_step_ && topic_->is_unused()) throw replaced();
    verify_topic();
  }

  std::optional<int64_t> stored_step() const override { return stored_step_; }
  bool rechecks_stored_steps() const override { return true; }
  std::string mark() const override { return topic_ ? to_bytes(mark_) : ""; }

  std::vector<BadRow> write(const SinkSteps& steps) override {
    // How large a row may be before it is compressed says nothing of the next ones.
    if (is_compressed()) message_bytes_ = SIZE_MAX;
    while (true) {
      try {
        return write_transaction(steps);
      } catch (const SqlError&) {
        if (producer_->oversized().empty()) throw;
        lower_limits(producer_->oversized());
        start_producer();
      }
    }
  }

 private:
  bool is_compressed() const {
    return property_or(address_, "compression.type", property_or(address_, "compression.codec", "none")) !=
           "none";
  }

  void fit_to_topic() {
    Client client(RD_KAFKA_CONSUMER, address_, {}, link_);
    client.count_partitions();
    const std::optional<TopicSettings> settings = describe_topic(client);
    if (!settings) return;
    if (settings->is_compacted && key_.empty()) {
      throw SqlError(sqlstate::kNotInPrerequisiteState,
                     "Kafka topic \"{}\" is compacted, so it takes no message without a key", address_.topic)
          .with_hint("Give the sink the option key, or choose another topic.");
    }
    batch_bytes_ = std::min(batch_bytes_, settings->batch_bytes);
    message_bytes_ = settings->batch_bytes - std::min(settings->batch_bytes, kBatchOverheadBytes);
    address_.properties.emplace("message.max.bytes", std::to_string(std::clamp<size_t>(
                                                         settings->batch_bytes, kDefaultBytes, kMostBytes)));
  }

  // For a topic whose limit could not be read, or has been lowered since.
  void lower_limits(const std::vector<size_t>& refused) {
    const size_t largest = std::ranges::max(refused);
    const bool was_sent_alone = refused.size() == 1 || largest >= batch_bytes_;
    if (was_sent_alone) {
      if (largest == 0) throw producer_->failure("write messages", "its max.message.bytes admits none");
      message_bytes_ = largest - 1;
    } else {
      batch_bytes_ = std::min(batch_bytes_, std::reduce(refused.begin(), refused.end())) / 2;
    }
  }

  void start_producer() {
    address_.properties["batch.size"] = std::to_string(std::max<size_t>(batch_bytes_, 1));
    producer_.reset();
    producer_.emplace(address_, link_);
  }

  std::vector<BadRow> write_transaction(const SinkSteps& steps) {
    const int64_t stored = std::clamp(stored_step_.value_or(0), steps.before, steps.last());
    const size_t stored_rows = stored == steps.before ? 0 : steps.ends[stored - steps.before - 1];
    const bool has_new_steps = stored < steps.last();
    if (has_new_steps) producer_->begin();
    std::vector<BadRow> refused;
    Rows keys = steps.rows.pick_columns(key_);
    if (mark_.normalizes_keys) keys = normalized_keys(keys, key_schema_);
    for (size_t row = 0; row < steps.rows.count; ++row) {
      RowMessage message = encode(steps, keys, row);
      if (row >= stored_rows) send(message);
      if (message.refusal) refused.push_back({.error = std::move(*message.refusal), .rows_before = row});
    }
    if (!has_new_steps) return refused;
    producer_->flush();
    if (topic_) verify_topic();
    producer_->commit({steps.last(), identity_});
    return refused;
  }

  // The result lasts until the next call.
  RowMessage encode(const SinkSteps& steps, const Rows& keys, size_t row) {
    RowMessage message;
    try {
      if (!key_.empty()) {
        message.key = fitting(encode_row(*keys_, keys, row, key_text_), 0);
        if (!mark_.normalizes_keys)
          message.former_key = fitting(encode_row(*keys_, steps.former_keys, row, former_key_text_), 0);
      }
      if (key_.empty() || !steps.deletes[row])
        message.value = fitting(encode_row(*values_, steps.rows, row, value_text_), message.key.size());
    } catch (SqlError& error) {
      message.refusal = std::move(error);
    }
    return message;
  }

  // Throws if it is too large for a message that has `other_bytes` too.
  std::string_view fitting(std::string_view text, size_t other_bytes) const {
    const size_t bytes = text.size() + other_bytes;
    if (bytes > message_bytes_)
      throw SqlError(sqlstate::kLimitExceeded, "the message is larger than the topic's max.message.bytes");
    if (bytes + kBatchOverheadBytes > client_message_bytes_)
      throw SqlError(sqlstate::kLimitExceeded, "the message is larger than kafka.message.max.bytes");
    return text;
  }

  void send(const RowMessage& message) {
    // A relation's row that cannot be written is left out, so its key's old row must go.
    if (message.refusal && (!is_relation_ || !message.key.data())) return;
    if (message.former_key.data() && message.former_key != message.key)
      producer_->send(message.former_key, {});
    producer_->send(message.key, message.value);
  }

  void verify_topic() {
    if (!topic_->verify()) throw replaced();
    mark_.fingerprint = topic_->fingerprint();
  }

  SqlError replaced() const {
    return {sqlstate::kNotInPrerequisiteState,
            "Kafka topic \"{}\" has been deleted and created again, or has lost messages; DROP the sink and "
            "CREATE it again to write all its rows",
            address_.topic};
  }

  Link& link_;
  Address address_;
  std::string identity_;
  bool is_relation_;
  std::vector<size_t> key_;
  Schema key_schema_;
  SinkMark mark_;
  std::unique_ptr<Encoder> keys_;
  std::unique_ptr<Encoder> values_;
  std::string key_text_;
  std::string former_key_text_;
  std::string value_text_;
  size_t batch_bytes_ = size_property(address_, "batch.size");
  size_t client_message_bytes_ = 0;
  size_t message_bytes_ = SIZE_MAX;  // the topic takes no key and value that are larger
  std::optional<Producer> producer_;
  std::optional<TopicIdentity> topic_;
  std::optional<int64_t> stored_step_;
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

// It would spread the messages of one key over several partitions.
void refuse_random_partitioner(const OptionReader& options, const SinkContext& context, Address& address) {
  for (const std::string name : {"partitioner", "topic.partitioner"}) {
    if (context.key.empty() || property_or(address, name, "") != "random") continue;
    if (!context.is_restored)
      throw options.invalid("kafka." + name, "All messages with one key must go to one partition.");
    address.properties.erase(name);
  }
}

}  // namespace
}  // namespace weir::kafka

std::unique_ptr<weir::Sink> weir::kafka_sink(OptionReader& options, const SinkContext& context) {
  if (!options.with_prefix("kafka.group.id").empty())
    throw options.invalid("kafka.group.id",
                          "A sink's position is kept in a group named as its transactional.id.");
  Encoding(options).require_plain_line_breaks(options);
  kafka::Address address = kafka::Address::from_options(
      options, {{"enable.idempotence", "true"}, {"enable.auto.commit", "false"}}, context.is_restored);
  kafka::refuse_random_partitioner(options, context, address);
  constexpr OutputDefaults kDefaults{.is_json = true, .may_have_header = false};
  return std::make_unique<kafka::KafkaSink>(kafka::SinkRecipe{std::move(address), context,
                                                              output_format(options, context.zone, kDefaults),
                                                              output_format(options, TimeZone(), kDefaults)});
}
