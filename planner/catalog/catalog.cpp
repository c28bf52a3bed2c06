#include "planner/catalog/catalog.h"

#include "planner/pg_catalog/relations.h"

namespace weir {

std::string_view kind_name(ObjectKind kind) {
  switch (kind) {
    case ObjectKind::Stream: return "stream";
    case ObjectKind::Table: return "table";
    case ObjectKind::View: return "view";
    case ObjectKind::MaterializedView: return "materialized view";
    case ObjectKind::Function: return "function";
    case ObjectKind::Index: return "index";
    case ObjectKind::Sink: break;
  }
  return "sink";
}

Schema ObjectInfo::schema() const {
  Schema schema;
  for (const ColumnInfo& column : columns) {
    if (!column.hidden) schema.push_back({column.name, column.type});
  }
  return schema;
}

std::vector<Type> all_types(const ObjectInfo& object) {
  std::vector<Type> types;
  types.reserve(object.columns.size());
  for (const ColumnInfo& column : object.columns) types.push_back(column.type);
  return types;
}

size_t ObjectInfo::ordinal_of(const ast::Name& column) const {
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

std::shared_ptr<const ObjectInfo> Catalog::get(const ast::ObjectName& name) const {
  const std::string wanted = catalog_name(name);
  if (auto object = find(wanted)) return object;
  std::string hint = suggest(wanted, names());
  if (hint.empty()) hint = "SHOW STREAMS, SHOW TABLES and SHOW VIEWS list what there is.";
  throw SqlError(sqlstate::kUndefinedTable, "relation \"{}\" does not exist", wanted)
      .at(name.offset)
      .with_hint(hint);
}

std::string catalog_name(const ast::ObjectName& name) {
  if (name.schema.empty() || name.schema == "public") return name.name;
  if (name.schema == "weir") return "weir." + name.name;
  if (is_pg_schema(name.schema)) {
    throw SqlError(
        sqlstate::kUndefinedTable, "relation \"{}.{}\" {}", name.schema, name.name,
        pg::find_relation(name.schema, name.name) ? "can only be read by a query" : "does not exist")
        .at(name.offset)
        .with_hint("pg_class lists the relations of PostgreSQL's catalog that Weir has. ");
  }
  throw SqlError(sqlstate::kUndefinedSchema, "schema \"{}\" does not exist", name.schema)
      .at(name.offset)
      .with_hint("Your objects are in \"public\", and the server's own in \"weir\".");
}

}  // namespace weir
