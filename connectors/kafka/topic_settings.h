#pragma once

#include <optional>

#include "connectors/kafka/client.h"

namespace weir::kafka {

struct TopicSettings {
  bool is_compacted = false;              // by cleanup.policy
  int64_t tombstone_millis = 86'400'000;  // delete.retention.ms
  size_t batch_bytes = 1'048'588;         // max.message.bytes
};

// Returns nothing if the broker does not tell, as when the client lacks the right DescribeConfigs.
std::optional<TopicSettings> describe_topic(Client& client);

}  // namespace weir::kafka
