#pragma once

#include "connectors/formats/debezium.h"
#include "connectors/formats/input_format.h"

namespace weir {

// Kafka Connect's JSON converter wraps each key and value in {"schema": ..., "payload": ...} by default.
class ConnectEnvelopes {
 public:
  explicit ConnectEnvelopes(const InputFormat& format);

  // The payload's JSON, with the values that its schema says are encoded decoded. Nothing if the text is no
  // envelope, or if the columns are the envelope's own. Throws if a value cannot be decoded.
  std::optional<std::string> payload_of(std::string_view text);

 private:
  bool wants_envelopes_;
  DebeziumReader reader_;
};

}  // namespace weir
