#include "executor/state/shards.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>

#include "executor/state/keys.h"
#include "executor/state/value_order.h"

namespace weir {
namespace {

uint64_t stable_hash_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace

std::vector<Shard> shards_of(const Rows& keys) {
  std::vector<uint64_t> hashes(keys.count);
  const auto add = [&](const auto& word_of) {
    for (size_t row = 0; row < hashes.size(); ++row) hashes[row] = mix_hash(hashes[row], word_of(row));
  };
  for (size_t c = 0; c < keys.columns.size(); ++c) {
    const Column& column = *keys.columns[c];
    if (column.type().layout() == Layout::Int) {
      add([words = column.values<uint64_t>()](size_t row) { return words[row]; });
    } else if (column.type().layout() == Layout::Text && !has_order_key(column.type())) {
      add([texts = column.values<Text>()](size_t row) { return stable_hash_of(texts[row].view()); });
    } else {
      // These have several spellings of one value, such as 1.0 and 1.00.
      const Keys normalised(keys, {{.index = c}});
      add([&](size_t row) { return stable_hash_of(normalised[row]); });
    }
  }
  std::vector<Shard> shards(keys.count);
  for (size_t row = 0; row < shards.size(); ++row)
    shards[row] = hashes[row] >> (64 - std::countr_zero(kShards));
  return shards;
}

}  // namespace weir
