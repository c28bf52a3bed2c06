#pragma once

#include <memory>
#include <vector>

#include "engine/queries/object.h"
#include "engine/queries/snapshots.h"

// The two ways in which a connector's rows become a stream's steps.
namespace weir {

class Database;

// A finite source, as a private log with the columns that are asked for. It ends with an End step.
Snapshot read_finite_source(Database& database, ObjectPtr stream, const SnapshotRequest& request);

// Writes a live source's rows to its stream, no faster than the stream's queries take them, for as long as
// the result is held.
std::shared_ptr<void> start_pump(Database& database, Object& stream);

Notice ignored_rows_notice(const std::string& object, size_t count);

}  // namespace weir
