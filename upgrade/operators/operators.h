#pragma once

#include "executor/state/saved_tables.h"
#include "planner/logical/plan.h"

namespace weir::format1 {

// Reads format 1's image of a whole dataflow, and writes the tables that it stands for, lane by lane and with
// no shards. `plan` is the one that Weir 0.1 made, with ids on its nodes; `lanes` is the number that the
// query was created with. Throws XX001 if the image does not fit them.
void convert_operators(const plan::Plan& plan, size_t lanes, ByteReader& in, TableSink& out);

}  // namespace weir::format1
