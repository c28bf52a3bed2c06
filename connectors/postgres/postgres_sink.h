#pragma once

#include "connectors/sink.h"

namespace weir {

// connector = 'postgres'. Each write is a transaction, which also saves the number of its last step.
std::unique_ptr<Sink> postgres_sink(OptionReader& options, const SinkContext& context);

}  // namespace weir
