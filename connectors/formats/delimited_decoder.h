#pragma once

#include <memory>
#include <vector>

#include "connectors/formats/dialect.h"
#include "connectors/formats/format.h"

namespace weir {

// The columnar reader of CSV and of PostgreSQL's text format, for files and COPY alike.
std::unique_ptr<Decoder> delimited_decoder(Dialect dialect, std::vector<InputColumn> columns,
                                           const TimeZone& zone);

}  // namespace weir
