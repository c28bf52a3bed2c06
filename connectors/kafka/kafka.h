#pragma once

#include "connectors/sink.h"

// connector = 'kafka'.
namespace weir {

// It reads every partition, and belongs to no consumer group: its offsets are logged with its rows.
std::unique_ptr<Source> kafka_source(OptionReader& options, const SourceContext& context);
// Each write is a transaction, which also commits the number of its last step as a group's offset.
std::unique_ptr<Sink> kafka_sink(OptionReader& options, const SinkContext& context);

}  // namespace weir
