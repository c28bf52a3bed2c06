#pragma once

#include "engine/statements/execution.h"

namespace weir {

// All the rows of a one-shot query, which are to be written. The plan must outlive the job.
Job<Rows> collect_rows(Execution& execution, const plan::Plan& plan);
// Throws 40001 if another session has changed a table's columns since the statement was planned.
void refuse_if_altered(const Execution& execution, const ObjectInfo& known);

// Waits while the queries that read an object are far behind. So a fast writer is slowed, through its socket.
Job<> wait_for_room(Execution& execution, const Object& target);

}  // namespace weir
