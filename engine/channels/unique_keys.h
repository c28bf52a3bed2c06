#pragma once

#include "engine/channels/table_rows.h"
#include "executor/state/counted_rows.h"
#include "planner/catalog/object_info.h"

namespace weir {

// Sees to it that no two of a relation's rows have the same key after any step. It keeps the keys.
class UniqueKeys {
 public:
  explicit UniqueKeys(std::vector<size_t> key) : key_(std::move(key)) {}

  // For a round that is about to be applied to `contents`. Throws 23505.
  void check(const Batch& round, TableRows& contents, const ObjectInfo& info);
  size_t bytes() const { return counts_ ? counts_->bytes() : 0; }

 private:
  std::vector<size_t> key_;
  std::optional<CountedRows> counts_;  // made from the contents, so it need not be saved
};

}  // namespace weir
