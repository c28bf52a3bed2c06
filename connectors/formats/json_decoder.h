#pragma once

#include <memory>
#include <vector>

#include "connectors/formats/column_parser.h"
#include "connectors/formats/format.h"

namespace weir {

// Reads a JSON object a line. A key names a column exactly, or else ignoring case.
// Input whose keys name no column is refused: as a whole, or line by line if it is endless.
std::unique_ptr<Decoder> json_decoder(const ValueRules& rules, const std::vector<InputColumn>& columns,
                                      const TimeZone& zone);

SqlError no_key_names_a_column();

}  // namespace weir
