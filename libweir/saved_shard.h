#pragma once

#include <string_view>
#include <utility>

#include "common/encoding/bytes.h"

// The frame around a shard's saved state: "WEIRSHRD", the format's version, the query's fingerprint, the
// shard's number, the state, and a checksum of all that. The state's synopses are stored as in a server's
// checkpoints.
namespace weir::embedded {

// It is the same on every machine and in every release.
uint64_t stable_hash(std::string_view bytes);

// `out` holds nothing else.
void begin_saved_shard(uint64_t fingerprint, size_t shard, ByteWriter& out);
void end_saved_shard(ByteWriter& out);

// Gives the shard's number and its state. Throws unless they are sound, and of this query.
std::pair<size_t, ByteReader> open_saved_shard(uint64_t fingerprint, std::string_view bytes);

}  // namespace weir::embedded
