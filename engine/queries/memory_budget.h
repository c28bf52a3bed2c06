#pragma once

#include "engine/queries/object.h"
#include "engine/runtime/runtime.h"

// Holds the server to memory_limit, and each view to its own, by failing whichever has taken too much.
namespace weir {

void enforce_memory_limits(Runtime& runtime);
// Throws 53200 if writes that wait with so many bytes are what takes too much.
void check_memory_for_writes(const Runtime& runtime, size_t bytes, bool adds_to_table);

SqlError past_own_limit(Query& query);

// Whether memory would stay well short of its limit with so many more bytes. If not, caches are dropped.
bool has_room_for_cache(const Runtime& runtime, size_t bytes);

// Throws 53200 if indexes of so many more bytes would take the server, or that view, past its limit.
void check_memory_for_indexes(const Runtime& runtime, size_t bytes);
void check_memory_for_indexes(Query& view, size_t bytes);

}  // namespace weir
