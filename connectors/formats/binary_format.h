#pragma once

#include <memory>

#include "connectors/formats/format.h"

namespace weir {

// PostgreSQL's binary COPY format. It has no lines, so errors count rows as lines.
std::unique_ptr<Format> binary_format();

}  // namespace weir
