#pragma once

#include "connectors/sink.h"

namespace weir {

// connector = 'webhook'. It posts each row, in order, until the receiver takes it or refuses it for good.
std::unique_ptr<Sink> webhook_sink(OptionReader& options, const SinkContext& context);

}  // namespace weir
