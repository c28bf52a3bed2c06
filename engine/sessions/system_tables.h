#pragma once

#include "planner/catalog/object_info.h"

// The tables of the schema weir, whose rows are made when they are read.
namespace weir {

class SessionState;

// The one from which rows can be deleted.
inline constexpr std::string_view kLossesTable = "weir.losses";

// With the stream weir.rejected.
std::vector<ObjectInfo> system_tables();
Rows read_system_table(SessionState& reader, const ObjectInfo& table);

}  // namespace weir
