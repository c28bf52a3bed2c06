#include "executor/synopses/keys.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "common/decimal.h"

namespace weir {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kSignBit = uint64_t{1} << 63;

char* put_word(char* out, uint64_t word) {
  const uint64_t big_endian = __builtin_bswap64(word);
  std::memcpy(out, &big_endian, sizeof big_endian);
  return out + sizeof big_endian;
}

char* put_wide(char* out, Int128 value) {
  out = put_word(out, static_cast<uint64_t>(value >> 64) ^ kSignBit);
  return put_word(out, static_cast<uint64_t>(value));
}

char* put(char* out, bool value, bool /*exact*/) {
  *out = static_cast<char>(value);
  return out + 1;
}

char* put(char* out, int64_t value, bool /*exact*/) {
  return put_word(out, static_cast<uint64_t>(value) ^ kSignBit);
}

char* put(char* out, double value, bool exact) {
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  if (value == 0 && !exact) value = 0;
  const auto bits = std::bit_cast<uint64_t>(value);
  return put_word(out, (bits & kSignBit) ? ~bits : bits | kSignBit);
}

// The sign and the decimal exponent in one byte, then the digits, padded to the greatest length.
char* put(char* out, const Decimal& value, bool exact) {
  const Int128 unscaled = value.unscaled();
  const int digits = digit_count(unscaled);
  const int magnitude = unscaled == 0 ? 0 : 1 + Decimal::kMaxDigits + digits - value.scale();
  *out++ = static_cast<char>(128 + (unscaled < 0 ? -magnitude : magnitude));
  out = put_wide(out, unscaled * kPowersOfTen[Decimal::kMaxDigits - digits]);
  if (exact) *out++ = static_cast<char>(value.scale());
  return out;
}

char* put(char* out, const Interval& value, bool exact) {
  out = put_wide(out, value.span());
  if (!exact) return out;
  return put_word(out,
                  uint64_t{static_cast<uint32_t>(value.months)} << 32 | static_cast<uint32_t>(value.days));
}

// Text holds no NUL, so one ends it.
char* put(char* out, const Text& value, bool /*exact*/) {
  std::memcpy(out, value.view().data(), value.size());
  out[value.size()] = 0;
  return out + value.size() + 1;
}

char* put_escaped(char* out, const Text& value) {
  for (const char byte : value.view()) {
    const bool is_special = byte == 0 || byte == 1;
    if (is_special) *out++ = 1;
    *out++ = static_cast<char>(is_special ? byte + 1 : byte);
  }
  *out = 0;
  return out + 1;
}

}  // namespace

KeyLayout key_of(std::span<const size_t> indexes) {
  KeyLayout layout;
  for (const size_t index : indexes) layout.push_back({.index = index});
  return layout;
}

KeyLayout key_of_all(size_t columns, bool exact) {
  KeyLayout layout;
  for (size_t index = 0; index < columns; ++index) layout.push_back({.index = index, .exact = exact});
  return layout;
}

Keys::Keys(const Rows& rows, const KeyLayout& layout) : starts_(rows.count) {
  size_t fixed_bytes = 0;
  std::vector<size_t> text_bytes;
  for (const KeyColumn& key : layout) {
    const Column& column = *rows.columns[key.index];
    const Layout kind = column.type().layout();
    fixed_bytes += 1 + (kind == Layout::Text ? 1 : width_of(kind) + (kind == Layout::Interval ? 8 : 0));
    if (kind != Layout::Text) continue;
    text_bytes.resize(rows.count);
    const size_t growth = column.type().id == TypeId::Bytea ? 2 : 1;
    for (size_t row = 0; row < rows.count; ++row)
      text_bytes[row] += growth * column.values<Text>()[row].size();
  }

  size_t total = fixed_bytes * rows.count;
  for (const size_t bytes : text_bytes) total += bytes;
  bytes_ = std::make_unique_for_overwrite<char[]>(total);
  char* next = bytes_.get();
  for (size_t row = 0; row < rows.count; ++row) {
    starts_[row] = next;
    next += fixed_bytes + (text_bytes.empty() ? 0 : text_bytes[row]);
  }

  ends_ = starts_;
  for (const KeyColumn& key : layout) write_column(*rows.columns[key.index], key);
}

void Keys::write_column(const Column& column, const KeyColumn& key) {
  const uint8_t* nulls = column.nulls();
  const char null_tag = key.nulls_first ? 0 : 2;
  const bool descending = key.descending;
  const bool exact = key.exact;
  const bool is_bytea = column.type().id == TypeId::Bytea;
  const std::span ends(ends_);
  dispatch(column.type().layout(), [&]<class T>() {
    const T* values = column.values<T>();
    for (size_t row = 0; row < ends.size(); ++row) {
      char* start = ends[row];
      *start++ = nulls && nulls[row] ? null_tag : char{1};
      char* end = nullptr;
      if constexpr (std::is_same_v<T, Text>) {
        end = is_bytea ? put_escaped(start, values[row]) : put(start, values[row], exact);
      } else {
        end = put(start, values[row], exact);
      }
      if (descending) std::transform(start, end, start, [](char byte) { return static_cast<char>(~byte); });
      ends[row] = end;
    }
  });
}

void sort_by_key(std::span<RowIndex> rows, const Keys& keys) {
  if (std::ranges::is_sorted(rows, {}, [&](RowIndex row) { return keys[row]; })) return;
  // Most comparisons are settled by a key's first bytes, which are kept beside its index.
  struct Entry {
    UInt128 prefix;
    RowIndex row;
  };
  std::vector<Entry> entries;
  entries.reserve(rows.size());
  for (const RowIndex row : rows) {
    uint64_t words[2] = {};
    std::memcpy(words, keys[row].data(), std::min(sizeof words, keys[row].size()));
    entries.push_back({UInt128{__builtin_bswap64(words[0])} << 64 | __builtin_bswap64(words[1]), row});
  }
  std::ranges::sort(entries, [&](const Entry& a, const Entry& b) {
    return a.prefix != b.prefix ? a.prefix < b.prefix
                                : std::pair(keys[a.row], a.row) < std::pair(keys[b.row], b.row);
  });
  std::ranges::transform(entries, rows.begin(), &Entry::row);
}

}  // namespace weir
