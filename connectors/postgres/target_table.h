#pragma once

#include "common/types/types.h"
#include "connectors/postgres/connection.h"

namespace weir::postgres {

// What PostgreSQL's catalog says of the table that a sink writes. Names and types are spelled as in SQL.
struct TargetTable {
  struct Column {
    std::string name;
    std::string type = "text";  // with its length or scale
    std::string base_type;      // pg_type.typname, below any domains
    std::string category;       // pg_type.typcategory
    bool is_in_unique_index = false;
    bool can_be_cleared = false;  // it takes NULL, and no foreign key refers to it
  };

  // A column of `schema` that the table lacks is left for PostgreSQL to refuse when it is written.
  static TargetTable describe(Connection& connection, const std::string& table, const Schema& schema);

  std::string name;  // with its schema
  std::string schema_name;
  std::vector<Column> written;        // for each column of the sink's rows
  std::vector<std::string> storable;  // the names of all columns but generated ones
  // Whether deleting a row and inserting it again has the same effect as updating it.
  bool can_reinsert = false;
};

}  // namespace weir::postgres
