#include "common/encoding/text_map.h"

#include <algorithm>

namespace weir {
namespace {

// Neither separator can occur in UTF-8.
constexpr char kBeforeKey = '\xFF';
constexpr char kBeforeValue = '\xFE';

}  // namespace

std::string pack_text_map(const TextMap& map) {
  std::string packed;
  for (const auto& [key, value] : map) (((packed += kBeforeKey) += key) += kBeforeValue) += value;
  return packed;
}

std::optional<std::string_view> find_in_text_map(std::string_view packed, std::string_view key) {
  while (packed.starts_with(kBeforeKey)) {
    const size_t start = packed.rfind(kBeforeKey, packed.size() / 2);
    const size_t end = std::min(packed.find(kBeforeKey, start + 1), packed.size());
    const std::string_view entry = packed.substr(start + 1, end - start - 1);
    const size_t key_size = entry.find(kBeforeValue);
    const int order = key.compare(entry.substr(0, key_size));
    if (order == 0) return entry.substr(key_size + 1);
    packed = order < 0 ? packed.substr(0, start) : packed.substr(end);
  }
  return std::nullopt;
}

}  // namespace weir
