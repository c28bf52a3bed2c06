#pragma once

#include "connectors/sink.h"

namespace weir {

// connector = 'file'. It appends each row once.
std::unique_ptr<Sink> file_sink(OptionReader& options, const SinkContext& context);

}  // namespace weir
