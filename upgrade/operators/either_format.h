#pragma once

#include "executor/dataflow/dataflow.h"

// For a file that may hold either format 1's image of a dataflow or its tables, with nothing else to say
// which.
namespace weir::format1 {

void save_marked(const Dataflow& dataflow, ByteWriter& out);
// `lanes` is the number that an image was saved with.
void restore_either(Dataflow& dataflow, const plan::Plan& plan, size_t lanes, ByteReader& in);

}  // namespace weir::format1
