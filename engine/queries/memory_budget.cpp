#include "engine/queries/memory_budget.h"

#include "common/limits.h"
#include "common/options/options.h"
#include "engine/queries/query.h"

namespace weir {
namespace {

// Whatever holds less is never the offender, so that an operator can still look and steer.
constexpr size_t kSmallBytes = limits::kMiB;

}  // namespace

SqlError past_own_limit(Query& query) {
  return SqlError(sqlstate::kOutOfMemory, "out of memory: \"{}\" has outgrown its memory_limit of {}",
                  query.name(), size_text(query.memory().limit()))
      .with_hint("Bound its state with a window or state_ttl, or give it a higher limit.");
}

MemoryBudget::MemoryBudget(const std::list<Query*>& queries, std::function<void()> wake)
    : queries_(queries), account_([this, wake = std::move(wake)] {
        if (!has_excess_.exchange(true)) wake();
      }) {}

void MemoryBudget::enforce() {
  if (!has_excess_ || !has_excess_.exchange(false)) return;
  size_t used = account_.used();
  for (Query* query : queries_) {
    const MemoryAccount& own = query->memory();
    if (own.is_past_limit() && !query->shedder().is_enabled() && query->own_bytes() > own.limit())
      query->fail(past_own_limit(*query));
    if (query->failure()) used -= std::min(used, own.used());
  }
  while (used > account_.limit()) {
    // A statement is easier to run again than a view is to rebuild.
    Query* offender = largest(true);
    Query* view = largest(false);
    if (view && (!offender || offender->memory().used() < used - account_.limit())) offender = view;
    if (!offender) return;
    const size_t bytes = offender->memory().used();
    offender->fail(
        out_of_memory(offender->name().empty() ? "the query" : '"' + offender->name() + '"', bytes));
    used -= std::min(used, bytes);
  }
}

Query* MemoryBudget::largest(bool is_temporary) const {
  Query* found = nullptr;
  size_t most = kSmallBytes;
  for (Query* query : queries_) {
    if (query->failure() || query->is_temporary() != is_temporary || query->memory().used() < most) continue;
    most = query->memory().used();
    found = query;
  }
  return found;
}

void MemoryBudget::check_writes(size_t bytes, bool adds_to_table) const {
  if (bytes >= kSmallBytes && account_.is_past_limit()) throw out_of_memory("the transaction", bytes);
  // Tables cannot fail, so they stop growing a little early, or a query would fail in their place.
  if (!adds_to_table || account_.used() + bytes <= account_.limit() - account_.limit() / 16) return;
  Query* view = largest(false);
  if (!view || view->memory().used() < table_bytes_ + bytes)
    throw out_of_memory("the tables", table_bytes_ + bytes);
}

SqlError MemoryBudget::out_of_memory(std::string_view offender, size_t bytes) const {
  return SqlError(sqlstate::kOutOfMemory,
                  "out of memory: memory_limit is {}, and {} would take {} MiB or more",
                  size_text(account_.limit()), offender, bytes / limits::kMiB)
      .with_hint("weir.queries shows what holds the rest. ALTER SYSTEM SET memory_limit raises the limit.");
}

}  // namespace weir
