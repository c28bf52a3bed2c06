#pragma once

#include <string_view>
#include <vector>

#include "executor/state/counted_rows.h"

namespace weir {

// Applies a whole round of a relation's changes to `counts`, which has the number of its rows with each value
// of `key`. Throws 23505, naming `sink`, if a step leaves two rows with one key.
void count_unique_keys(const Batch& round, const std::vector<size_t>& key, std::string_view sink,
                       CountedRows& counts);

}  // namespace weir
