#pragma once

#include <optional>
#include <string>

#include "planner/catalog/catalog.h"

namespace weir::pg {

bool is_function(const std::string& name);
// A function of PostgreSQL's catalog, as if a user had defined it. Nothing if none takes that many arguments.
std::optional<ObjectInfo> find_function(const std::string& name, size_t arguments);

}  // namespace weir::pg
