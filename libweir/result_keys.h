#pragma once

#include <vector>

#include "common/memory.h"
#include "executor/state/counted_rows.h"
#include "libweir/plan/job.h"
#include "libweir/saved/shard_record.h"

namespace weir::embedded {

// Checks that a sink's `key` is unique in one shard's part of a relation. The key includes a column that the
// query is split by, so two rows with one key are always in one shard.
class ResultKeys {
 public:
  static bool are_needed(const Job& job);

  ResultKeys(const Job& job, MemoryAccount& memory);

  // Throws 23505 if a step of this whole round leaves two rows with one key.
  void check(const Batch& round);

  void save(ShardRecord& record) const;
  // Keys that were saved under another `key` option are left out, so only later rows are checked.
  void restore(const ShardRecord& record);

 private:
  const Job& job_;
  CountedRows counts_;
  MemoryCharge charge_;
};

}  // namespace weir::embedded
