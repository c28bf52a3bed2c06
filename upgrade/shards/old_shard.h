#pragma once

#include "upgrade/plans/state_conversion.h"

namespace weir::format1 {

// Reads the state in a shard that Weir 0.1 saved, and gives a ShardRecord and its tables for `current`.
// Throws 55000 if the query cannot go on under today's rules, and XX001 if the state is damaged.
std::string convert_shard(const plan::Distribution& released, const plan::Distribution& current,
                          const Surroundings& surroundings, ByteReader& in);

}  // namespace weir::format1
