#pragma once

#include <string>
#include <vector>

#include "common/columns/rows.h"
#include "planner/catalog/catalog.h"

// The tables of the schema weir, whose rows are made when they are read.
namespace weir {

class Database;
class Privileges;
struct Object;

// The one from which rows can be deleted.
inline constexpr std::string_view kLossesTable = "weir.losses";

std::vector<ObjectInfo> system_tables();
Rows read_system_table(Database& database, const Object& table, const Privileges& reader);

}  // namespace weir
