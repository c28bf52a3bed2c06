#pragma once

#include "common/memory.h"
#include "connectors/feed.h"
#include "engine/writer/table_changes.h"
#include "executor/state/key_table.h"

namespace weir {

// The primary keys that a table's feed has shown since a rescan began. See Rescan.
class RescanKeys {
 public:
  RescanKeys(const IntakeTarget& table, const RowExpressions& completion, MemoryAccount& memory);

  // For a part of the rescan.
  void add_source_rows(const Decoded& decoded, int64_t now);
  // For whole rows that the feed has written meanwhile.
  void add_table_rows(const Rows& rows);
  void remove_other_rows(TableChanges& table) const;

 private:
  void add(const Rows& keys);

  std::vector<size_t> primary_key_;
  PartialCompletion key_from_source_;
  Intake intake_;
  KeyTable keys_;
  MemoryCharge charge_;
};

}  // namespace weir
