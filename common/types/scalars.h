#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include "common/types/types.h"

// The C++ type of each Layout. All are trivially copyable, and all-zero bytes are a valid value.
namespace weir {

using Int128 = __int128;
using UInt128 = unsigned __int128;

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;

// unscaled / 10^scale, with at most 38 digits. As in PostgreSQL each value has its own scale.
class Decimal {
 public:
  static constexpr int kMaxDigits = 38;

  Decimal() = default;
  constexpr Decimal(Int128 unscaled, int scale)
      : low_(static_cast<uint64_t>(unscaled)), high_(static_cast<int64_t>(unscaled >> 64)), scale_(scale) {}

  constexpr Int128 unscaled() const { return static_cast<Int128>(static_cast<UInt128>(high_) << 64 | low_); }
  constexpr int scale() const { return static_cast<int>(scale_); }

 private:
  // Three words: an Int128 member would pad the value to 32 bytes.
  uint64_t low_;
  int64_t high_;
  int64_t scale_;  // 0 to kMaxDigits
};

struct Interval {
  // The length by which intervals compare: a month counts as 30 days.
  constexpr Int128 span() const { return (Int128{months} * 30 + days) * kMicrosPerDay + micros; }

  int32_t months;
  int32_t days;
  int64_t micros;
};

// Up to 12 bytes held in place, or a view of longer bytes that something else keeps alive.
class alignas(8) Text {
 public:
  static constexpr size_t kInlineBytes = 12;

  Text() = default;
  // Builds the value in two words. A memcpy of a few bytes would be a call, and would stall the next read of
  // them.
  explicit Text(std::string_view bytes) {
    const char* data = bytes.data();
    const size_t size = bytes.size();
    uint64_t prefix = 0;
    uint64_t rest = 0;
    if (size >= kPrefixBytes) {
      prefix = load<uint32_t>(data);
      if (size > kInlineBytes) {
        rest = reinterpret_cast<uintptr_t>(data);
      } else if (size >= 8) {
        rest = load<uint64_t>(data + size - 8) >> 8 * (kInlineBytes - size);
      } else {
        rest = load<uint32_t>(data + size - 4) >> 8 * (8 - size);
      }
    } else if (size > 0) {
      for (const size_t at : {size_t{0}, size / 2, size - 1}) prefix |= load<uint8_t>(data + at) << 8 * at;
    }
    const uint64_t head = size | prefix << 32;
    std::memcpy(static_cast<void*>(this), &head, sizeof head);
    std::memcpy(bytes_ + kPrefixBytes, &rest, sizeof rest);
  }

  size_t size() const { return size_; }
  bool is_inline() const { return size_ <= kInlineBytes; }

  // Points a long text at a copy of its bytes.
  void move_to(const char* copy) {
    std::memcpy(bytes_ + kPrefixBytes, static_cast<const void*>(&copy), sizeof copy);
  }

  // A short text's view points into this object, so a temporary has none.
  std::string_view view() const&& = delete;
  std::string_view view() const& {
    const char* data = bytes_;
    if (!is_inline()) std::memcpy(static_cast<void*>(&data), bytes_ + kPrefixBytes, sizeof data);
    return {data, size_};
  }

  bool operator==(const Text& other) const {
    if (std::memcmp(this, &other, sizeof size_ + kPrefixBytes) != 0) return false;
    return is_inline() ? std::memcmp(bytes_, other.bytes_, kInlineBytes) == 0 : view() == other.view();
  }

 private:
  static constexpr size_t kPrefixBytes = 4;
  static_assert(std::endian::native == std::endian::little);

  template <class Word>
  static uint64_t load(const char* bytes) {
    Word word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  uint32_t size_;
  char bytes_[kInlineBytes];  // the text padded with zeros, or a prefix and a pointer
};

// SQL's order, as a negative number, zero or a positive one. NaN equals itself and is the greatest.
inline int compare(bool a, bool b) { return static_cast<int>(a) - static_cast<int>(b); }
inline int compare(int64_t a, int64_t b) { return static_cast<int>(a > b) - static_cast<int>(a < b); }
inline int compare(double a, double b) {
  if (a < b) return -1;
  return a > b ? 1 : compare(std::isnan(a), std::isnan(b));
}
int compare(const Decimal& a, const Decimal& b);
inline int compare(const Interval& a, const Interval& b) {
  return compare(a.span() > b.span(), a.span() < b.span());
}
inline int compare(const Text& a, const Text& b) { return a.view().compare(b.view()); }

// Stricter than equal: 1.0 and 1.00, or 0 and -0, are equal but print differently.
template <class T>
bool identical(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, Text>) {
    return a == b;
  } else if constexpr (std::is_same_v<T, double>) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  } else {
    return std::memcmp(&a, &b, sizeof(T)) == 0;
  }
}

// Calls `visitor.operator()<T>()` with the layout's C++ type: dispatch(layout, [&]<class T>() { ... }).
template <class Visitor>
decltype(auto) dispatch(Layout layout, Visitor&& visitor) {
  switch (layout) {
    case Layout::Bool: return visitor.template operator()<bool>();
    case Layout::Int: return visitor.template operator()<int64_t>();
    case Layout::Float: return visitor.template operator()<double>();
    case Layout::Decimal: return visitor.template operator()<Decimal>();
    case Layout::Interval: return visitor.template operator()<Interval>();
    case Layout::Text: break;
  }
  return visitor.template operator()<Text>();
}

inline size_t width_of(Layout layout) {
  return dispatch(layout, []<class T>() { return sizeof(T); });
}

}  // namespace weir
