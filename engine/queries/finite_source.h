#pragma once

#include "engine/queries/snapshots.h"

namespace weir {

// A finite source, as a private log with the columns that are asked for. It ends with an End step.
Snapshot read_finite_source(Runtime& runtime, ObjectPtr stream, const SnapshotRequest& request);

Notice ignored_rows_notice(const std::string& object, size_t count);

}  // namespace weir
