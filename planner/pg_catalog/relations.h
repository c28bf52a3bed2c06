#pragma once

#include <span>
#include <string_view>

#include "common/columns/rows.h"
#include "common/types/pg_types.h"
#include "planner/pg_catalog/contents.h"

namespace weir::pg {

struct Relation {
  Schema schema() const;
  Rows rows(const Contents& contents) const;

  Oid oid;
  std::string_view name;
  std::string_view columns;  // "name type [default], ..."
  std::string_view query;    // of a view
  std::string_view schema_name = "pg_catalog";
};

std::span<const Relation> relations();
// An empty schema is pg_catalog. Null if there is none.
const Relation* find_relation(std::string_view schema, std::string_view name);

}  // namespace weir::pg

namespace weir {

inline bool is_pg_schema(std::string_view name) {
  return name == "pg_catalog" || name == "information_schema";
}

}  // namespace weir
