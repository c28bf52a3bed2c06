#include "libweir/runtime/saved_shard.h"

#include <xxhash.h>

#include "engine/intake/rejections.h"

namespace weir::embedded {
namespace {

constexpr std::string_view kMagic = "WEIRSHRD";
constexpr uint32_t kVersion = 2;
constexpr size_t kFrameStartBytes = kMagic.size() + sizeof(uint32_t) + sizeof(uint64_t) + sizeof(uint32_t);

}  // namespace

uint64_t stable_hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t shard_fingerprint(uint64_t of_query, std::span<const std::optional<Rows>> tables) {
  uint64_t sum = of_query;
  for (const std::optional<Rows>& rows : tables) {
    for (size_t row = 0; rows && row < rows->count; ++row)
      sum += stable_hash(row_text(*rows, row, TimeZone()));
  }
  return sum;
}

void begin_saved_shard(uint64_t fingerprint, size_t shard, ByteWriter& out) {
  out.put_bytes(kMagic);
  out.put(kVersion);
  out.put(fingerprint);
  out.put<uint32_t>(shard);
}

void end_saved_shard(ByteWriter& out) { out.put(stable_hash(out.bytes())); }

void SavedShard::check_fingerprint(uint64_t expected) const {
  if (fingerprint == expected) return;
  throw SqlError(sqlstate::kNotInPrerequisiteState, "the state was saved by another query")
      .with_hint(
          "The query, the columns of its streams, and the rows of tables in its shards must stay as they "
          "were.");
}

SavedShard open_saved_shard(std::string_view bytes) {
  if (!bytes.starts_with(kMagic))
    throw SqlError(sqlstate::kDataCorrupted, "these bytes are not a saved shard");
  const std::string_view checked = bytes.substr(0, bytes.size() - sizeof(uint64_t));
  ByteReader in(checked);
  in.get_bytes(kMagic.size());
  const auto version = in.get<uint32_t>();
  if (version > kVersion) {
    throw SqlError(sqlstate::kNotSupported,
                   "the shard was saved in format {}, and this release knows up to {}", version, kVersion)
        .with_hint("Restore it with the release that saved it, or a later one.");
  }
  if (ByteReader(bytes.substr(checked.size())).get<uint64_t>() != stable_hash(checked))
    throw SqlError(sqlstate::kDataCorrupted, "the saved shard is damaged");
  return {version < kVersion, in.get<uint64_t>(), in.get<uint32_t>(), checked.substr(kFrameStartBytes)};
}

}  // namespace weir::embedded
