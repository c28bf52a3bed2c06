#include "planner/catalog/relation_info.h"

#include <algorithm>

#include "common/error.h"

namespace weir {

std::string_view kind_name(ObjectKind kind) {
  switch (kind) {
    case ObjectKind::Stream: return "stream";
    case ObjectKind::Table: return "table";
    case ObjectKind::View: return "view";
    case ObjectKind::MaterializedView: return "materialized view";
    case ObjectKind::Function: return "function";
    case ObjectKind::Index: return "index";
    case ObjectKind::Schema: return "schema";
    case ObjectKind::Role: return "role";
    case ObjectKind::Sink: break;
  }
  return "sink";
}

Schema RelationInfo::schema() const {
  Schema schema;
  for (const ColumnInfo& column : columns) {
    if (!column.hidden) schema.push_back({column.name, column.type});
  }
  return schema;
}

std::vector<Type> all_types(const RelationInfo& object) {
  std::vector<Type> types;
  types.reserve(object.columns.size());
  for (const ColumnInfo& column : object.columns) types.push_back(column.type);
  return types;
}

std::optional<size_t> RelationInfo::find_column(ColumnNumber number) const {
  // A column is in the place of its number until one is dropped or added before it.
  if (number > 0 && number <= columns.size() && columns[number - 1].number == number) return number - 1;
  const auto found = std::ranges::find(columns, number, &ColumnInfo::number);
  return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
}

size_t RelationInfo::ordinal_of(const ast::Name& column) const {
  std::vector<std::string> names;
  for (const ColumnInfo& candidate : columns) {
    if (candidate.hidden) break;
    if (candidate.name == column.text) return names.size();
    names.push_back(candidate.name);
  }
  throw SqlError(sqlstate::kUndefinedColumn, "column \"{}\" of {} \"{}\" does not exist", column.text,
                 kind_name(kind), name)
      .at(column.offset)
      .with_hint(suggest(column.text, names));
}

}  // namespace weir
