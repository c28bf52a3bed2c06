#pragma once

#include <vector>

#include "common/rows.h"

namespace weir {

using Shard = uint8_t;
inline constexpr size_t kShards = 128;

// The shard of each row, all of whose columns are its key. Equal keys have the same one, on every machine
// and in every release.
std::vector<Shard> shards_of(const Rows& keys);

}  // namespace weir
