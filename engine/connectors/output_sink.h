#pragma once

#include <memory>

#include "common/options/options.h"
#include "engine/channels/outlet.h"
#include "planner/catalog/catalog.h"

namespace weir {

class Runtime;

// connector = 'stdout'. It writes each batch as it comes, with `weir_diff` in front if that is of a relation.
// Takes the options of its format. If the engine has no output, its first rows fail its query.
std::unique_ptr<Outlet> make_output_sink(const ObjectInfo& sink, OptionReader& options,
                                         const Runtime& runtime);

}  // namespace weir
