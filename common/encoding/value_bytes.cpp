#include "common/encoding/value_bytes.h"

#include <limits>

namespace weir {
namespace {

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

}  // namespace weir
