#include "executor/aggregates/inputs.h"

#include <limits>

namespace weir {
namespace {

// An entry ends with the size of its payload.
using PayloadSize = uint32_t;
constexpr PayloadSize kNoPayload = std::numeric_limits<PayloadSize>::max();

}  // namespace

std::string_view make_entry(std::string_view key, std::optional<ValueBytes> payload, std::string& buffer) {
  buffer = key;
  if (payload) buffer += payload->bytes;
  const PayloadSize size = payload ? static_cast<PayloadSize>(payload->bytes.size()) : kNoPayload;
  return buffer.append(reinterpret_cast<const char*>(&size), sizeof size);
}

std::optional<ValueBytes> payload_of(std::string_view entry) {
  PayloadSize size = 0;
  const size_t end = entry.size() - sizeof size;
  std::memcpy(&size, entry.data() + end, sizeof size);
  if (size == kNoPayload) return std::nullopt;
  return ValueBytes{entry.substr(end - size, size)};
}

}  // namespace weir
