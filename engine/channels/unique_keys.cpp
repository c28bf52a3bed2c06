#include "engine/channels/unique_keys.h"

#include "engine/intake/key_counts.h"

namespace weir {

void UniqueKeys::check(const Batch& round, TableRows& contents, const ObjectInfo& info) {
  if (!counts_) {
    std::vector<Type> types;
    for (const size_t ordinal : key_) types.push_back(info.columns[ordinal].type);
    counts_.emplace(types, false).apply({.rows = contents.all().pick_columns(key_)});
  }
  count_unique_keys(round, key_, info.name, *counts_);
}

}  // namespace weir
