#pragma once

#include <string>
#include <vector>

#include "common/rows.h"
#include "planner/catalog.h"

// The tables of the schema weir, whose rows are made when they are read.
namespace weir {

class Database;

std::vector<ObjectInfo> system_tables();
Rows read_system_table(Database& database, const std::string& name);

}  // namespace weir
