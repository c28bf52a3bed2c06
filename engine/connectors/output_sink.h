#pragma once

#include <memory>

#include "common/options/options.h"
#include "engine/channels/outlet.h"
#include "planner/catalog/catalog.h"

namespace weir {

class Database;

// connector = 'stdout'. It writes each batch as it comes, with `weir_diff` in front if that is of a relation.
// Takes the options of its format, and throws unless the engine has an output or is recovering.
std::unique_ptr<Outlet> make_output_sink(const ObjectInfo& sink, OptionReader& options, const TimeZone& zone,
                                         Database& database);

}  // namespace weir
