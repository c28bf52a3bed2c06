#pragma once

#include "common/columns/rows.h"

namespace weir {

// Kafka compares keys by their bytes, so values that are equal, such as 1.5 and 1.50, must be spelled alike.
// This gives the same keys in such a form. They are to be encoded in UTC.
Rows normalized_keys(Rows keys, const Schema& schema);

}  // namespace weir
