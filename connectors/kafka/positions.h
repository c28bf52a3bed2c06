#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "connectors/formats/csv_keys.h"

// What is logged for Kafka's source and sink. This header does without librdkafka.
namespace weir::kafka {

// One message of a topic, by which the topic can be recognised. See TopicIdentity.
struct Fingerprint {
  static void fields(auto& self, auto&& field) {
    field(1, self.partition), field(2, self.offset), field(3, self.hash), field(4, self.taken_at_millis);
  }

  int32_t partition = 0;
  int64_t offset = 0;
  uint64_t hash = 0;            // of its timestamp, key and value
  int64_t taken_at_millis = 0;  // or its timestamp, if that is later
};

// Whether a table may have missed deletes. See CompactionWatch.
struct CompactionState {
  static void fields(auto& self, auto&& field) {
    field(1, self.complete_at_millis), field(2, self.needs_rescan), field(3, self.has_changed_topic);
  }

  int64_t complete_at_millis = 0;  // no tombstone that the table needs is older
  bool needs_rescan = false;
  bool has_changed_topic = false;  // so the table may have rows that this topic never had
};

struct SourcePosition {
  static void fields(auto& self, auto&& field) {
    field(1, self.offsets), field(2, self.fingerprint), field(3, self.compaction), field(4, self.key_order);
  }

  std::vector<int64_t> offsets;  // the next of each partition
  std::optional<Fingerprint> fingerprint;
  std::optional<CompactionState> compaction;
  CsvKeys::Order key_order;
};

struct SinkMark {
  static void fields(auto& self, auto&& field) {
    field(1, self.fingerprint), field(2, self.normalizes_keys), field(3, self.has_written),
        field(4, self.ends);
  }

  std::optional<Fingerprint> fingerprint;  // of a sink that builds on its topic
  // False if the topic has keys that are spelled as their rows were, so that the sink must go on matching
  // those.
  bool normalizes_keys = true;
  bool has_written = false;
  // For each partition, an offset that lies before every message of a step that is not logged as written.
  std::vector<int64_t> ends;
};

}  // namespace weir::kafka
