#pragma once

#include <functional>

#include "engine/access/privileges.h"
#include "engine/runtime/settings.h"
#include "planner/catalog/catalog.h"
#include "planner/pg_catalog/contents.h"

namespace weir {

// The size of the rows that an object holds.
using BytesOf = std::function<size_t(const ObjectInfo&)>;

// The rows of PostgreSQL's catalog, for the objects that `reader` may know of. The catalog of `names` must
// outlive them.
pg::Contents describe_for_postgres(const Names& names, const Privileges& reader, const Settings& settings,
                                   const BytesOf& bytes_of);

}  // namespace weir
