#include "executor/aggregates/inputs.h"

#include <limits>

namespace weir {
namespace {

// An entry ends with the size of its payload.
using PayloadSize = uint32_t;
constexpr PayloadSize kNoPayload = std::numeric_limits<PayloadSize>::max();

constexpr double kCanonicalNaN = std::numeric_limits<double>::quiet_NaN();

}  // namespace

void ValueBytes::store(Column& column, size_t row) const {
  if (column.type().layout() == Layout::Text) {
    column.values<Text>()[row] = column.copy_text(bytes);
  } else {
    std::memcpy(column.values<char>() + row * bytes.size(), bytes.data(), bytes.size());
  }
}

std::optional<ValueBytes> bytes_at(const Column& column, size_t row) {
  if (column.is_null(row)) return std::nullopt;
  const Layout layout = column.type().layout();
  if (layout == Layout::Text) return ValueBytes{column.values<Text>()[row].view()};
  const size_t width = width_of(layout);
  if (layout == Layout::Float && std::isnan(column.values<double>()[row])) {
    return ValueBytes{{reinterpret_cast<const char*>(&kCanonicalNaN), width}};
  }
  return ValueBytes{{column.values<char>() + row * width, width}};
}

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
