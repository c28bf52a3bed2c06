#include "upgrade/operators/table_set.h"

#include <algorithm>

namespace weir::format1 {

Rows SavedTable::rows() const { return parts.empty() ? Rows::empty(header.schema) : concatenate(parts); }

void SavedTable::assign(const Rows& rows) {
  header.schema.clear();
  for (const ColumnPtr& column : rows.columns) header.schema.push_back(column->type());
  parts = {rows};
}

void TableSet::begin(const TableHeader& table) {
  SavedTable* found = find(table.operator_id, table.role);
  if (!found) found = &add(table);
  found->header.shard_key.clear();
  current_ = found - tables.data();
}

void TableSet::write(const Rows& rows, std::optional<Shard> /*shard*/) {
  if (rows.count > 0) tables[current_].parts.push_back(rows);
}

SavedTable* TableSet::find(OperatorId operator_id, std::string_view role) {
  const auto found = std::ranges::find_if(tables, [&](const SavedTable& table) {
    return table.header.operator_id == operator_id && table.header.role == role;
  });
  return found == tables.end() ? nullptr : &*found;
}

void TableSet::erase_operator(OperatorId operator_id) {
  std::erase_if(tables, [&](const SavedTable& table) { return table.header.operator_id == operator_id; });
}

void TableSet::write_to(TableSink& out) const {
  for (const SavedTable& table : tables) {
    out.begin(table.header);
    for (const Rows& part : table.parts) out.write(part);
  }
}

}  // namespace weir::format1
