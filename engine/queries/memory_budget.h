#pragma once

#include <list>

#include "common/error.h"
#include "common/memory.h"

namespace weir {

class Query;

// Holds the server to memory_limit, and each view to its own, by failing whichever has taken too much.
class MemoryBudget {
 public:
  // Any thread may call `wake`, to have `enforce` called.
  MemoryBudget(const std::list<Query*>& queries, std::function<void()> wake);

  MemoryAccount& account() { return account_; }
  void add_table_bytes(size_t before, size_t after) { tables_.set(table_bytes_ += after - before); }

  bool needs_enforcing() const { return has_excess_; }
  void enforce();
  // Throws 53200 if writes that wait with so many bytes are what takes too much.
  void check_writes(size_t bytes, bool adds_to_table) const;

 private:
  Query* largest(bool is_temporary) const;
  SqlError out_of_memory(std::string_view offender, size_t bytes) const;

  const std::list<Query*>& queries_;
  std::atomic<bool> has_excess_ = false;
  MemoryAccount account_;
  size_t table_bytes_ = 0;
  MemoryCharge tables_{account_};
};

SqlError past_own_limit(Query& query);

}  // namespace weir
