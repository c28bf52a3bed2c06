#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/encoding/bytes.h"
#include "executor/state/shards.h"

// The form in which a query's state is saved: a sequence of table headers, each followed by parts of that
// table's rows. A table may appear more than once, as it does for each lane. The rows of one key are restored
// in the order in which they were written, within a table and across tables.
namespace weir {

// The id of an operator's topmost plan node.
using OperatorId = uint32_t;
// The operator that merges a query's inputs has no plan node.
inline constexpr OperatorId kSourceOperator = UINT32_MAX;

struct TableHeader {
  static void fields(auto& self, auto&& field) {
    field(1, self.operator_id), field(2, self.role), field(3, self.schema), field(4, self.version);
    field(5, self.shard_key);
  }

  OperatorId operator_id = 0;
  std::string role;  // tells an operator's tables apart
  std::vector<Type> schema;
  uint32_t version = 1;
  std::vector<uint32_t>
      shard_key;  // the columns whose values give a part its shard; empty if parts have none
};

class TableSink {
 public:
  virtual ~TableSink() = default;

  // Must be called for an empty table too, since a table that is missing is an error.
  virtual void begin(const TableHeader& table) = 0;
  // Adds rows to the table that was begun last. If they have no shard, restoring works out where each
  // belongs.
  virtual void write(const Rows& rows, std::optional<Shard> shard) = 0;
  void write(const Rows& rows) { write(rows, std::nullopt); }
};

// Encodes tables as bytes. It holds no rows back.
class TableWriter final : public TableSink {
 public:
  explicit TableWriter(ByteWriter& out) : out_(out) {}

  using TableSink::write;
  void begin(const TableHeader& table) override;
  void write(const Rows& rows, std::optional<Shard> shard) override;
  // Marks the end of the tables, after which other bytes may follow.
  void finish();

 private:
  ByteWriter& out_;
};

// Passes on what a TableWriter wrote, a part at a time. Throws XX001 for a part that does not fit its header.
void read_tables(ByteReader& in, TableSink& out);

// Whether the values of one type can stand for those of the other, as an INT's can for a BIGINT's.
bool are_held_alike(Type a, Type b);
// The same values under other types, which are held alike.
Rows with_types(Rows rows, const std::vector<Type>& types);

}  // namespace weir
