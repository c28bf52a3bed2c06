#include <algorithm>
#include <numeric>

#include "common/encoding/tagged.h"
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
// Far less than the week for which Kafka keeps a group's offsets by default.
constexpr std::chrono::minutes kPositionFreshFor{10};

struct SinkRecipe {
  // Whether its messages make sense only together with the earlier ones.
  bool builds_on_topic() const { return !context.key.empty() || context.is_relation; }

  Address address;
  SinkContext context;
  EncoderMaker make_encoder;
  EncoderMaker make_utc_encoder;
  std::optional<int64_t> resend_from;  // a step that the user lets it write although the topic may have it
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
      : supervisor_(start.supervisor),
        recipe_address_(recipe.address),
        address_(recipe.address),
        identity_(start.identity),
        is_relation_(recipe.context.is_relation),
        key_(recipe.context.key),
        resend_from_(recipe.resend_from),
        is_new_trial_(start.is_trial && start.mark.empty()),
        mark_(decoded<SinkMark>(start.mark)),
        values_(recipe.make_encoder(recipe.context.schema)) {
    address_.properties.emplace("transactional.id", identity_);
    fit_to_topic();
    client_message_bytes_ = size_property(address_, "message.max.bytes");
    start_producer();
    stored_step_ = producer_->committed_step(address_, identity_);
    if (start.is_trial) {
      producer_->try_commit(identity_);
    } else if (start.mark.empty()) {
      mark_.ends = topic_ends();
      commit_position(start.step);
    }

    // Until it has written a key, it has no spelling to match.
    if (start.step == 0 && stored_step_.value_or(0) == 0) mark_.normalizes_keys = true;
    for (const size_t ordinal : key_) key_schema_.push_back(recipe.context.schema[ordinal]);
    keys_ = (mark_.normalizes_keys ? recipe.make_utc_encoder : recipe.make_encoder)(key_schema_);
    if (!recipe.builds_on_topic()) return;
    topic_.emplace(recipe.address, supervisor_, mark_.fingerprint);
    // Kafka deletes a topic's group offsets with it.
    if (mark_.has_written && !stored_step_ && topic_->is_unused()) throw replaced();
    verify_topic();
  }

  std::optional<int64_t> stored_step() const override { return stored_step_; }
  bool rechecks_stored_steps() const override { return true; }
  std::string mark() const override { return is_new_trial_ ? "" : encoded(mark_); }

  std::vector<BadRow> write(const SinkSteps& steps) override {
    if (!stored_step_ && !committed_at_) {
      std::vector<int64_t> ends = topic_ends();
      if (steps.may_be_repeated && resend_from_ != steps.before + 1)
        require_no_growth(ends, steps.before + 1);
      mark_.ends = std::move(ends);
    }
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
    Client client(RD_KAFKA_CONSUMER, address_, {}, supervisor_);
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

  // Learns a topic's size limit from refusals, if it could not be read or has been lowered since.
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
    producer_.emplace(address_, supervisor_);
  }

  void commit_position(int64_t step) {
    producer_->begin();
    producer_->commit({step, identity_});
    committed_at_ = Clock::now();
  }

  // Each partition's end, counting the messages of open transactions.
  std::vector<int64_t> topic_ends() const {
    Consumer consumer(recipe_address_, supervisor_, {{"isolation.level", "read_uncommitted"}});
    return consumer.end_offsets(consumer.count_partitions());
  }

  // Kafka has forgotten the position, so only a topic that has not grown shows that `step` is not in it.
  void require_no_growth(const std::vector<int64_t>& ends, int64_t step) const {
    for (size_t id = 0; id < ends.size(); ++id) {
      // A transaction takes two offsets at least: a message, and its marker.
      if (ends[id] - (id < mark_.ends.size() ? mark_.ends[id] : 0) < 2) continue;
      throw SqlError(
          sqlstate::kNotInPrerequisiteState,
          "Kafka has forgotten the sink's position, and topic \"{0}\" has grown, so it may have step {1} "
          "and later ones already; ALTER SINK ... SET (resend_from = {1}) writes them, perhaps again",
          address_.topic, step);
    }
  }

  std::vector<BadRow> write_transaction(const SinkSteps& steps) {
    const int64_t stored = std::clamp(stored_step_.value_or(0), steps.before, steps.last());
    const size_t stored_rows = stored == steps.before ? 0 : steps.ends[stored - steps.before - 1];
    const bool has_new_steps = stored < steps.last();
    if (has_new_steps) {
      // A position that is missing after a failure thus shows a long outage, and not merely a quiet sink.
      if (!committed_at_ || Clock::now() - *committed_at_ > kPositionFreshFor) commit_position(stored);
      producer_->begin();
    }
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
    committed_at_ = Clock::now();
    for (const auto& [partition, end] : producer_->written_ends()) {
      mark_.has_written = true;
      mark_.ends.resize(std::max<size_t>(mark_.ends.size(), partition + 1));
      mark_.ends[partition] = end;
    }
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

  Supervisor& supervisor_;
  const Address& recipe_address_;
  Address address_;  // with the producer's properties
  std::string identity_;
  bool is_relation_;
  std::vector<size_t> key_;
  Schema key_schema_;
  std::optional<int64_t> resend_from_;
  bool is_new_trial_;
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
  std::optional<Clock::time_point> committed_at_;  // when this connection last saved the position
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
  return std::make_unique<kafka::KafkaSink>(
      kafka::SinkRecipe{std::move(address), context, output_format(options, context.zone, kDefaults),
                        output_format(options, TimeZone(), kDefaults), options.integer("resend_from", 1)});
}
