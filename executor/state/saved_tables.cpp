#include "executor/state/saved_tables.h"

#include <algorithm>
#include <variant>

#include "common/encoding/tagged.h"

namespace weir {
namespace {

// Rows with no columns take no bytes, so only this bounds what a damaged part can make its reader allocate.
constexpr size_t kMostPartRows = 65536;

struct EndOfTables {};

struct TablePart {
  static void fields(auto& self, auto&& field) { field(1, self.shard), field(2, self.rows); }

  std::optional<Shard> shard;
  Rows rows;
};

using TableRecord = std::variant<EndOfTables, TableHeader, TablePart>;

bool fits(const TablePart& part, const TableHeader& table) {
  if (part.rows.count > kMostPartRows) return false;
  if (part.shard && (*part.shard >= kShards || table.shard_key.empty())) return false;
  return std::ranges::equal(part.rows.columns, table.schema, are_held_alike, &Column::type);
}

}  // namespace

void TableWriter::begin(const TableHeader& table) { encode(out_, TableRecord(table)); }

void TableWriter::write(const Rows& rows, std::optional<Shard> shard) {
  for (size_t first = 0; first < rows.count; first += kMostPartRows)
    encode(out_,
           TableRecord(TablePart{shard, rows.slice(first, std::min(kMostPartRows, rows.count - first))}));
}

void TableWriter::finish() { encode(out_, TableRecord(EndOfTables())); }

void read_tables(ByteReader& in, TableSink& out) {
  for (std::optional<TableHeader> table;;) {
    auto record = decode<TableRecord>(in);
    if (auto* header = std::get_if<TableHeader>(&record)) {
      out.begin(table.emplace(std::move(*header)));
    } else if (const auto* part = std::get_if<TablePart>(&record)) {
      in.require(table && fits(*part, *table));
      out.write(part->rows, part->shard);
    } else {
      return;
    }
  }
}

bool are_held_alike(Type a, Type b) {
  if (a.id == b.id) return true;
  if (a.is_array() && b.is_array()) return are_held_alike(a.element(), b.element());
  return (a.is_integer() && b.is_integer()) || (a.is_string() && b.is_string()) ||
         (a.layout() == Layout::Float && b.layout() == Layout::Float);
}

Rows with_types(Rows rows, const std::vector<Type>& types) {
  for (size_t c = 0; c < types.size(); ++c) {
    ColumnPtr& column = rows.columns[c];
    if (column->type() == types[c]) continue;
    Column retyped(types[c], 0);
    append(*column, 0, rows.count, retyped);
    column = share(std::move(retyped));
  }
  return rows;
}

}  // namespace weir
