#pragma once

#include <memory>
#include <vector>

#include "connectors/formats/column_parser.h"
#include "connectors/formats/format.h"

namespace weir {

// Reads a JSON object a line. A key names a column exactly, or else ignoring case.
std::unique_ptr<Decoder> json_decoder(const ValueRules& rules, const std::vector<InputColumn>& columns,
                                      const TimeZone& zone);

}  // namespace weir
