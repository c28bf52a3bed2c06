#pragma once

#include "executor/aggregates/accumulators.h"

namespace weir {

// A sketch for each group that has had a value. One that is to take rows back must be of a method that
// merges: if the oldest leave first it is kept in blocks, and otherwise it is built again from the values.
std::unique_ptr<Accumulator> make_sketch_accumulator(const Accumulators::Call& call, Retraction retraction);

}  // namespace weir
