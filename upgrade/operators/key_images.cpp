#include "upgrade/operators/key_images.h"

#include <algorithm>
#include <bit>

#include "common/types/decimal.h"
#include "upgrade/operators/images.h"

// Each part of a key is a byte that is 1 unless the value is NULL, and then the value, big-endian and with
// its sign flipped. A NULL has the bytes of a zero or an empty value.
namespace weir::format1 {
namespace {

class KeyImageReader {
 public:
  KeyImageReader(std::string_view key, bool exact) : rest_(key), exact_(exact) {}

  void read_into(Column& column, size_t row) {
    const bool is_null = take(1)[0] != 1;
    dispatch(column.type().layout(), [&]<class T>() {
      if constexpr (std::is_same_v<T, Text>) {
        column.values<Text>()[row] = column.copy_text(text(column.type()));
      } else {
        read(column.values<T>()[row]);
      }
    });
    if (is_null) column.set_null(row);
  }
  bool at_end() const { return rest_.empty(); }

 private:
  static constexpr uint64_t kSign = uint64_t{1} << 63;

  std::string_view take(size_t size) {
    require(size <= rest_.size());
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  uint64_t number(size_t size) {
    uint64_t value = 0;
    for (const char byte : take(size)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }
  Int128 wide() {
    const UInt128 high = number(8) ^ kSign;
    return static_cast<Int128>(high << 64 | number(8));
  }

  void read(bool& value) { value = number(1) != 0; }
  void read(int64_t& value) { value = static_cast<int64_t>(number(8) ^ kSign); }
  void read(double& value) {
    const uint64_t bits = number(8);
    value = std::bit_cast<double>((bits & kSign) ? bits ^ kSign : ~bits);
  }

  // A byte for the sign and the exponent, the digits padded to 38, and if it is exact the scale.
  void read(Decimal& value) {
    constexpr int kDigits = 38;
    const int magnitude = std::abs(static_cast<int>(number(1)) - 128);
    Int128 unscaled = wide();
    const int least_scale = exact_ ? static_cast<int>(number(1)) : 0;
    int scale = unscaled == 0 ? least_scale : 2 * kDigits + 1 - magnitude;
    for (; scale > least_scale && unscaled % 10 == 0; --scale) unscaled /= 10;
    require(scale >= 0 && scale <= kDigits);
    value = {unscaled, scale};
  }

  // The length in microseconds, and if it is exact the months and days.
  void read(Interval& value) {
    const Int128 span = wide();
    value = {};
    if (exact_) {
      value.months = static_cast<int32_t>(number(4));
      value.days = static_cast<int32_t>(number(4));
    } else if (!fits_int64(span)) {
      const auto clamped = [](Int128 count) {
        return static_cast<int32_t>(std::clamp<Int128>(count, INT32_MIN, INT32_MAX));
      };
      value.months = clamped(span / kMicrosPerDay / 30);
      value.days = clamped((span - value.span()) / kMicrosPerDay);
    }
    value.micros = static_cast<int64_t>(span - value.span());
  }

  // A zero ends it. BYTEA has 0 and 1 as 1 1 and 1 2, and an array's zeros are all inside its elements.
  std::string text(Type type) {
    const bool has_elements = type.is_array() || type.id == TypeId::Record;
    const std::string_view bytes =
        take(has_elements ? array_size(Type(type.element()).layout()) : rest_.find('\0'));
    take(1);
    if (type.id != TypeId::Bytea) return std::string(bytes);
    std::string plain;
    for (size_t at = 0; at < bytes.size(); ++at)
      plain += bytes[at] == 1 && at + 1 < bytes.size() ? static_cast<char>(bytes[++at] - 1) : bytes[at];
    return plain;
  }

  // An element is 2 for NULL, or 1 and a value. A text value ends with a zero that no 0xFF follows.
  size_t array_size(Layout layout) const {
    size_t size = 0;
    while (size < rest_.size() && rest_[size] != 0) {
      if (rest_[size++] != 1) continue;
      switch (layout) {
        case Layout::Bool: size += 1; break;
        case Layout::Int:
        case Layout::Float: size += 8; break;
        case Layout::Decimal: size += 33; break;
        case Layout::Interval: size += 24; break;
        case Layout::Text: do { size = std::min(rest_.find('\0', size), rest_.size()) + 1;
          } while (size < rest_.size() && rest_[size] == '\xFF');
      }
    }
    return size;
  }

  std::string_view rest_;
  bool exact_;
};

}  // namespace

Rows decode_keys(std::span<const std::string_view> keys, const std::vector<Type>& types, bool exact) {
  std::vector<Column> columns;
  columns.reserve(types.size());
  for (const Type type : types) columns.emplace_back(type, keys.size());
  for (size_t row = 0; row < keys.size(); ++row) {
    KeyImageReader key(keys[row], exact);
    for (Column& column : columns) key.read_into(column, row);
    require(key.at_end());
  }
  Rows rows{.count = keys.size()};
  for (Column& column : columns) rows.columns.push_back(share(std::move(column)));
  return rows;
}

void decode_first_part(std::string_view key, bool descending, Column& to, size_t row) {
  std::string ascending(key);
  // The tag that says whether it is NULL was not inverted.
  for (size_t at = 1; descending && at < ascending.size(); ++at)
    ascending[at] = static_cast<char>(~ascending[at]);
  KeyImageReader(ascending, false).read_into(to, row);
}

}  // namespace weir::format1
