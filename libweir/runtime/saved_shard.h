#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "common/encoding/bytes.h"

// The frame around a shard's saved state: "WEIRSHRD", the format's version, a fingerprint, the shard's
// number, the state (libweir/saved/shard_record.h), and a checksum of all that.
namespace weir::embedded {

// A hash that is the same on every machine and in every release.
uint64_t stable_hash(std::string_view bytes);
// Of a query's fingerprint and the rows that its fixed feeders give, in any order.
uint64_t shard_fingerprint(uint64_t of_query, std::span<const std::optional<Rows>> tables);

// `out` must hold nothing else.
void begin_saved_shard(uint64_t fingerprint, size_t shard, ByteWriter& out);
void end_saved_shard(ByteWriter& out);

struct SavedShard {
  // Throws unless the shard was saved with this one.
  void check_fingerprint(uint64_t expected) const;

  bool is_older = false;  // an earlier release saved it, and its state must be converted
  uint64_t fingerprint = 0;
  size_t shard = 0;
  std::string_view state;
};

// Throws if the bytes are damaged, or of a later release.
SavedShard open_saved_shard(std::string_view bytes);

}  // namespace weir::embedded
