#pragma once

#include <string>

#include "common/encoding/bytes.h"
#include "planner/logical/plan.h"

// An ordered query keeps only the steps that have rows. So a shard gets the step of a first row that it does
// not have as a row with no columns, in one more input that no operator reads.
namespace weir::embedded {

plan::Plan with_first_row_input(plan::Plan body);

// Reads the state of operators that was saved without that input, and gives it as `body`, which has it, would
// have saved it.
std::string state_with_first_row_input(ByteReader& state, const plan::Plan& body);

}  // namespace weir::embedded
