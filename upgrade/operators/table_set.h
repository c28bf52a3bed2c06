#pragma once

#include <string_view>
#include <vector>

#include "executor/state/saved_tables.h"

namespace weir::format1 {

struct SavedTable {
  // All the parts as one.
  Rows rows() const;
  // Replaces the rows, and gives the header their types.
  void assign(const Rows& rows);

  TableHeader header;
  std::vector<Rows> parts;
};

// A query's tables in memory, to be read and changed. The lanes' rows of one table are put together, and
// shards are dropped. Tables are restored in the order of `tables`.
class TableSet final : public TableSink {
 public:
  using TableSink::write;
  void begin(const TableHeader& table) override;
  void write(const Rows& rows, std::optional<Shard> shard) override;

  // Null if there is none.
  SavedTable* find(OperatorId operator_id, std::string_view role);
  // Adds an empty table at the end.
  SavedTable& add(TableHeader header) { return tables.emplace_back(SavedTable{.header = std::move(header)}); }
  void erase_operator(OperatorId operator_id);
  void write_to(TableSink& out) const;

  std::vector<SavedTable> tables;

 private:
  size_t current_ = 0;
};

}  // namespace weir::format1
