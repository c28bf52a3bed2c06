#pragma once

#include <bit>
#include <vector>

#include "common/columns/rows.h"

namespace weir {

// Mixes one more word of a key into its hash. The result's high bits are the well mixed ones.
inline uint64_t mix_hash(uint64_t hash, uint64_t word) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return (std::rotl(hash, 32) ^ word) * kGoldenRatio;
}

using Shard = uint8_t;
inline constexpr size_t kShards = 128;

// Each lane has a run of consecutive shards.
inline size_t lane_of(Shard shard, size_t lanes) { return shard * lanes / kShards; }

// The shard of each row, all of whose columns are its key. Equal keys have the same one, on every machine
// and in every release.
std::vector<Shard> shards_of(const Rows& keys);

}  // namespace weir
