#pragma once

#include <memory>

#include "common/options.h"
#include "engine/engine.h"
#include "engine/runtime/outlet.h"
#include "planner/catalog.h"

namespace weir {

// connector = 'stdout'. It writes each batch as it comes, with `weir_diff` in front if that is of a relation.
// Takes the options of its format, and throws if there is no `output`.
std::unique_ptr<Outlet> make_output_sink(const ObjectInfo& sink, OptionReader& options, const TimeZone& zone,
                                         const WriteOutput& output);

}  // namespace weir
