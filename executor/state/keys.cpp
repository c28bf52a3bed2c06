#include "executor/state/keys.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "common/types/decimal.h"
#include "executor/state/value_order.h"

namespace weir {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr size_t kLongestFixedKey = 24;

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
  // A few bytes are copied sooner in pieces that overlap than by a call.
  const char* bytes = value.view().data();
  if (value.size() >= 4 && value.is_inline()) {
    for (const size_t at : {size_t{0}, value.size() / 2 - 2, value.size() - 4})
      std::memcpy(out + at, bytes + at, 4);
  } else {
    std::memcpy(out, bytes, value.size());
  }
  out[value.size()] = 0;
  return out + value.size() + 1;
}

bool needs_escape(char byte) { return byte == 0 || byte == 1; }

char* put_bytes_escaped(char* out, std::string_view bytes) {
  for (const char byte : bytes) {
    *out = 1;
    out += static_cast<int>(needs_escape(byte));
    *out++ = static_cast<char>(byte + static_cast<int>(needs_escape(byte)));
  }
  return out;
}

char* put_escaped(char* out, const Text& value) {
  constexpr size_t kWord = sizeof(uint64_t);
  std::string_view rest = value.view();
  // Long values are mostly sketches, and those are mostly zeros.
  for (; rest.size() >= kWord; rest.remove_prefix(kWord)) {
    const bool is_zero = std::memcmp(rest.data(), "\0\0\0\0\0\0\0", kWord) == 0;
    out = is_zero ? std::fill_n(out, 2 * kWord, 1) : put_bytes_escaped(out, rest.substr(0, kWord));
  }
  out = put_bytes_escaped(out, rest);
  *out = 0;
  return out + 1;
}

// A tag that says whether it is NULL, and what an empty value takes.
size_t fixed_bytes_of(const Column& column, const KeyColumn& key) {
  char scratch[kLongestFixedKey];
  return 1 +
         dispatch(column.type().layout(), [&]<class T>() { return put(scratch, T{}, key.exact) - scratch; });
}

void add_text_bytes(const Column& column, std::span<size_t> sizes) {
  const Text* texts = column.values<Text>();
  for (size_t row = 0; row < sizes.size(); ++row) sizes[row] += texts[row].size();
  if (column.type().id != TypeId::Bytea) return;
  for (size_t row = 0; row < sizes.size(); ++row)
    sizes[row] += std::ranges::count_if(texts[row].view(), needs_escape);
}

// `at(row, write)` calls `write` with the place for that row's value, and gets back its end.
template <class Placer>
void write_column(const Column& column, const KeyColumn key, const Placer at) {
  const uint8_t* nulls = column.nulls();
  const char null_tag = key.nulls_first ? 0 : 2;
  const bool is_bytea = column.type().id == TypeId::Bytea;
  const size_t count = column.size();
  dispatch(column.type().layout(), [&]<class T>() {
    const T* values = column.values<T>();
    for (size_t row = 0; row < count; ++row) {
      at(row, [=](char* start) {
        *start++ = nulls && nulls[row] ? null_tag : char{1};
        char* end = nullptr;
        if constexpr (std::is_same_v<T, Text>) {
          end = is_bytea ? put_escaped(start, values[row]) : put(start, values[row], key.exact);
        } else {
          end = put(start, values[row], key.exact);
        }
        if (key.descending)
          std::transform(start, end, start, [](char byte) { return static_cast<char>(~byte); });
        return end;
      });
    }
  });
}

}  // namespace

Selection JoinKeyLayout::matching_nothing(const Rows& rows) const {
  Selection found;
  for (const size_t column : strict_columns) {
    const uint8_t* nulls = rows.columns[column]->nulls();
    for (RowIndex row = 0; nulls && row < rows.count; ++row) {
      if (nulls[row]) found.push_back(row);
    }
  }
  return found;
}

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

std::vector<size_t> places_of(const KeyLayout& layout) {
  std::vector<size_t> places(layout.size());
  std::ranges::transform(layout, places.begin(), &KeyColumn::index);
  return places;
}

Keys::Keys(const Rows& rows, const KeyLayout& layout) : count_(rows.count) {
  std::vector<ColumnPtr> order_keys;  // for each part of the layout, if any has them
  for (const KeyColumn& key : layout) {
    if (key.exact || !has_order_key(rows.columns[key.index]->type())) continue;
    order_keys.resize(layout.size());
    order_keys[&key - layout.data()] = share(order_keys_of(*rows.columns[key.index]));
  }
  const auto column_of = [&](const KeyColumn& key) -> const Column& {
    const size_t place = &key - layout.data();
    return place < order_keys.size() && order_keys[place] ? *order_keys[place] : *rows.columns[key.index];
  };

  for (const KeyColumn& key : layout) {
    const Column& column = column_of(key);
    fixed_bytes_ += fixed_bytes_of(column, key);
    if (column.type().layout() != Layout::Text) continue;
    starts_.resize(count_ + 1);
    add_text_bytes(column, std::span(starts_).subspan(1));
  }
  for (size_t row = 1; row < starts_.size(); ++row) starts_[row] += starts_[row - 1] + fixed_bytes_;
  bytes_ = std::make_unique_for_overwrite<char[]>(starts_.empty() ? fixed_bytes_ * count_ : starts_.back());

  char* bytes = bytes_.get();
  std::vector<size_t> ends = starts_;
  for (const KeyColumn& key : layout) {
    const Column& column = column_of(key);
    if (starts_.empty()) {
      write_column(column, key,
                   [bytes, stride = fixed_bytes_](size_t row, auto write) { write(bytes + row * stride); });
      bytes += fixed_bytes_of(column, key);
    } else {
      write_column(column, key, [bytes, ends = ends.data()](size_t row, auto write) {
        ends[row] = write(bytes + ends[row]) - bytes;
      });
    }
  }
}

int compare_as_keys(Type type, const std::byte* a, const std::byte* b, bool exact) {
  return dispatch(type.layout(), [&]<class T>() {
    T values[2];
    std::memcpy(static_cast<void*>(&values[0]), a, sizeof(T));
    std::memcpy(static_cast<void*>(&values[1]), b, sizeof(T));
    if constexpr (std::is_same_v<T, Text>) {
      if (exact || !has_order_key(type)) return compare(values[0], values[1]);
      // A NULL is no JSON, but both of these are NULL or neither is, and equal bytes are not looked into.
      return compare_by_order_keys(values[0].view(), values[1].view(), type);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return compare(values[0], values[1]);
    } else {
      char keys[2][kLongestFixedKey];
      put(keys[0], values[0], exact);
      return std::memcmp(keys[0], keys[1], put(keys[1], values[1], exact) - keys[1]);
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
