#include "engine/queries/memory_budget.h"

#include "common/limits.h"
#include "common/options/options.h"
#include "engine/queries/query.h"

namespace weir {
namespace {

// Whatever holds less is never the offender, so that an operator can still look and steer.
constexpr size_t kSmallBytes = limits::kMiB;

Query* largest_query(const Runtime& runtime, bool is_temporary) {
  Query* found = nullptr;
  size_t most = kSmallBytes;
  for (Query* query : runtime.queries) {
    if (query->failure() || query->is_temporary() != is_temporary || query->memory().used() < most) continue;
    most = query->memory().used();
    found = query;
  }
  return found;
}

SqlError out_of_memory(const Runtime& runtime, std::string_view offender, size_t bytes) {
  const size_t unit = bytes < limits::kMiB ? limits::kKiB : limits::kMiB;
  return SqlError(
             sqlstate::kOutOfMemory, "out of memory: memory_limit is {}, and {} would take {} {} or more",
             size_text(runtime.memory.limit()), offender, bytes / unit, unit == limits::kKiB ? "KiB" : "MiB")
      .with_hint("weir.queries shows what holds the rest. ALTER SYSTEM SET memory_limit raises the limit.");
}

}  // namespace

SqlError past_own_limit(Query& query) {
  return SqlError(sqlstate::kOutOfMemory, "out of memory: \"{}\" has outgrown its memory_limit of {}",
                  query.name(), size_text(query.memory().limit()))
      .with_hint("Bound its state with a window or state_ttl, or give it a higher limit.");
}

void enforce_memory_limits(Runtime& runtime) {
  if (!runtime.is_short_of_memory || !runtime.is_short_of_memory.exchange(false)) return;
  size_t used = runtime.memory.used();
  for (Query* query : runtime.queries) {
    const MemoryAccount& own = query->memory();
    if (own.is_past_limit() && !query->may_shed() && query->own_bytes() > own.limit())
      query->fail(past_own_limit(*query));
    if (query->failure()) used -= std::min(used, own.used());
  }
  while (used > runtime.memory.limit()) {
    // A statement is easier to run again than a view is to rebuild.
    Query* offender = largest_query(runtime, true);
    Query* view = largest_query(runtime, false);
    if (view && (!offender || offender->memory().used() < used - runtime.memory.limit())) offender = view;
    if (!offender) return;
    const size_t bytes = offender->memory().used();
    offender->fail(
        out_of_memory(runtime, offender->name().empty() ? "the query" : '"' + offender->name() + '"', bytes));
    used -= std::min(used, bytes);
  }
}

bool has_room_for_cache(const Runtime& runtime, size_t bytes) {
  return runtime.memory.used() + bytes <= runtime.memory.limit() / 4 * 3;
}

void check_memory_for_indexes(const Runtime& runtime, size_t bytes) {
  if (runtime.memory.used() - runtime.caches.used() + bytes > runtime.memory.limit())
    throw out_of_memory(runtime, "the indexes", bytes);
}

void check_memory_for_indexes(Query& view, size_t bytes) {
  if (view.own_bytes() + bytes <= view.memory().limit()) return;
  throw SqlError(sqlstate::kOutOfMemory,
                 "out of memory: its indexes would take \"{}\" past its memory_limit of {}", view.name(),
                 size_text(view.memory().limit()))
      .with_hint("Give it a higher limit, or drop an index.");
}

void check_memory_for_writes(const Runtime& runtime, size_t bytes, bool adds_to_table) {
  if (bytes >= kSmallBytes && runtime.memory.is_past_limit())
    throw out_of_memory(runtime, "the transaction", bytes);
  // Tables cannot fail, so they stop growing a little early, or a query would fail in their place.
  if (!adds_to_table || runtime.memory.used() + bytes <= runtime.memory.limit() - runtime.memory.limit() / 16)
    return;
  Query* view = largest_query(runtime, false);
  if (!view || view->memory().used() < runtime.table_bytes + bytes)
    throw out_of_memory(runtime, "the tables", runtime.table_bytes + bytes);
}

}  // namespace weir
