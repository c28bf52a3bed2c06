#include "planner/catalog/catalog.h"

#include "planner/pg_catalog/relations.h"

namespace weir {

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
