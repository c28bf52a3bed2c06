#pragma once

#include "engine/statements/execution.h"

namespace weir {

// For a database that has a folder. It waits for its turn, and starts again if DDL cuts it short.
Job<std::shared_ptr<const Checkpoint>> take_checkpoint(Execution& execution);

}  // namespace weir
