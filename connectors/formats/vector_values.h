#pragma once

#include <cstdint>

#include "connectors/formats/grid.h"
#include "connectors/formats/instruction_set.h"

// Readers for the commonest spellings, which convert several rows with each instruction. They write kUnread
// for any other text, valid or not, and return whether there was none.
namespace weir {

inline constexpr int64_t kUnread = INT64_MIN;

// One to eight digits.
bool read_short_integers(const GridColumn& fields, int64_t* values, InstructionSet instructions);
// 2026-01-31 23:59:59 with up to six decimals and no zone, in the same minute as the rows around it.
bool read_close_timestamps(const GridColumn& fields, int64_t* values, InstructionSet instructions);

}  // namespace weir
