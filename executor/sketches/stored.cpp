#include "executor/sketches/stored.h"

#include "common/error.h"

namespace weir {

std::string_view name_of(StoredKind kind) {
  constexpr std::string_view kNames[] = {"", "hll", "count_min", "bloom", "wavelet", "hoeffding_tree"};
  return kNames[static_cast<size_t>(kind)];
}

StoredHeader StoredHeader::read(std::string_view sketch) {
  const auto header =
      sketch.size() < sizeof(StoredHeader) ? StoredHeader{.magic = {}} : load_at<StoredHeader>(sketch, 0);
  const bool has_magic = header.magic == StoredHeader().magic;
  if (has_magic && header.version > kVersion) {
    throw SqlError(sqlstate::kInvalidParameter, "the sketch has version {}, which is newer than {}",
                   header.version, kVersion)
        .with_hint("Read it with the version of Weir that made it, or a later one.");
  }
  if (!has_magic || header.version == 0 || header.kind < StoredKind::HyperLogLog ||
      header.kind > StoredKind::Tree) {
    throw SqlError(sqlstate::kInvalidParameter, "these bytes are not a sketch")
        .with_hint("hll, count_min, bloom, wavelet and hoeffding_tree make sketches.");
  }
  return header;
}

StoredHeader StoredHeader::read(std::string_view sketch, StoredKind wanted) {
  const StoredHeader header = read(sketch);
  if (header.kind == wanted) return header;
  throw SqlError(sqlstate::kInvalidParameter,
                 "the sketch was made by {}(), and this function needs one made by {}()",
                 name_of(header.kind), name_of(wanted))
      .with_hint("Each kind of sketch answers a question of its own.");
}

void StoredHeader::require(bool is_sound) const {
  if (is_sound) return;
  throw SqlError(sqlstate::kInvalidParameter, "these bytes are not a whole sketch of {}()", name_of(kind))
      .with_hint("They may have been cut short or changed.");
}

}  // namespace weir
