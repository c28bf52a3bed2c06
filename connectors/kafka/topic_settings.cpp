#include "connectors/kafka/topic_settings.h"

#include <charconv>
#include <span>

namespace weir::kafka {
namespace {

TopicSettings settings_of(const rd_kafka_ConfigResource_t& topic) {
  TopicSettings settings;
  size_t count = 0;
  const rd_kafka_ConfigEntry_t** entries = rd_kafka_ConfigResource_configs(&topic, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    if (!rd_kafka_ConfigEntry_value(entry)) continue;
    const std::string_view name = rd_kafka_ConfigEntry_name(entry);
    const std::string_view value = rd_kafka_ConfigEntry_value(entry);
    if (name == "cleanup.policy") settings.is_compacted = value.find("compact") != std::string_view::npos;
    if (name == "delete.retention.ms") std::from_chars(value.begin(), value.end(), settings.tombstone_millis);
    if (name == "max.message.bytes") std::from_chars(value.begin(), value.end(), settings.batch_bytes);
  }
  return settings;
}

}  // namespace

std::optional<TopicSettings> describe_topic(Client& client) {
  std::optional<TopicSettings> settings;
  client.request("read the settings", [&](int timeout_ms) {
    const Owned<rd_kafka_ConfigResource_t> topic(
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, client.topic_name().c_str()),
        rd_kafka_ConfigResource_destroy);
    const Owned<rd_kafka_AdminOptions_t> options(
        rd_kafka_AdminOptions_new(client.get(), RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS),
        rd_kafka_AdminOptions_destroy);
    rd_kafka_AdminOptions_set_request_timeout(options.get(), timeout_ms, nullptr, 0);
    const Owned<rd_kafka_queue_t> replies(rd_kafka_queue_new(client.get()), rd_kafka_queue_destroy);
    rd_kafka_ConfigResource_t* asked = topic.get();
    rd_kafka_DescribeConfigs(client.get(), &asked, 1, options.get(), replies.get());
    // The request's own time-out ends the wait.
    const Owned<rd_kafka_event_t> reply(rd_kafka_queue_poll(replies.get(), -1), rd_kafka_event_destroy);
    rd_kafka_resp_err_t code = reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (code == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE) return RD_KAFKA_RESP_ERR_NO_ERROR;
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;

    size_t count = 0;
    const rd_kafka_ConfigResource_t** found =
        rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(reply.get()), &count);
    code = count == 1 ? rd_kafka_ConfigResource_error(*found) : RD_KAFKA_RESP_ERR_UNKNOWN;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) settings = settings_of(**found);
    // A broker learns of a new topic a moment after it is made.
    return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? code : RD_KAFKA_RESP_ERR_NO_ERROR;
  });
  return settings;
}

}  // namespace weir::kafka
