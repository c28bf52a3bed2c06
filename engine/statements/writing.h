#pragma once

#include "engine/statements/execution.h"

namespace weir {

// Waits while the queries that read an object are far behind. So a fast writer is slowed, through its socket.
Job<> wait_for_room(Execution& execution, const Object& target);

}  // namespace weir
