#include "executor/state/key_decoder.h"

#include <algorithm>
#include <bit>

#include "common/columns/array.h"
#include "common/types/decimal.h"
#include "executor/state/value_order.h"

namespace weir {
namespace {

constexpr char kValueTag = 1;

std::string_view take_bytes(std::string_view& key, size_t size) {
  const std::string_view bytes = key.substr(0, size);
  key.remove_prefix(size);
  return bytes;
}

// Big-endian, with the sign flipped.
int64_t take_int(std::string_view& key) {
  uint64_t word = 0;
  std::memcpy(&word, take_bytes(key, sizeof word).data(), sizeof word);
  return static_cast<int64_t>(__builtin_bswap64(word)) ^ INT64_MIN;
}

Int128 take_wide(std::string_view& key) {
  const auto high = static_cast<UInt128>(take_int(key));
  return static_cast<Int128>(high << 64 | static_cast<uint64_t>(take_int(key) ^ INT64_MIN));
}

double take_double(std::string_view& key) {
  const int64_t bits = take_int(key);
  return std::bit_cast<double>(bits < 0 ? bits ^ INT64_MAX : bits);
}

// Takes trailing zeros off `digits` while `scale` stays at least 0.
void strip_zeros(Int128& digits, int& scale) {
  for (const int zeros : {16, 4, 1}) {
    for (; scale >= zeros && digits % kPowersOfTen[zeros] == 0; scale -= zeros) digits /= kPowersOfTen[zeros];
  }
}

Decimal take_decimal_key(std::string_view& key, bool exact) {
  const int magnitude = std::abs(static_cast<uint8_t>(take_bytes(key, 1)[0]) - 128);
  int scale = 2 * Decimal::kMaxDigits + 1 - magnitude;
  Int128 digits = take_wide(key);
  strip_zeros(digits, scale);
  if (!exact) return {digits, scale};
  const int spelt_scale = static_cast<uint8_t>(take_bytes(key, 1)[0]);
  return {digits * kPowersOfTen[spelt_scale - scale], spelt_scale};
}

Decimal take_decimal_element(std::string_view& key) {
  const Int128 whole = take_wide(key);
  Int128 fraction = take_wide(key);
  int scale = Decimal::kMaxDigits;
  strip_zeros(fraction, scale);
  return {whole * kPowersOfTen[scale] + fraction, scale};
}

Interval take_span(std::string_view& key) {
  const auto clamped = [](Int128 count) {
    return static_cast<int32_t>(std::clamp<Int128>(count, INT32_MIN, INT32_MAX));
  };
  const Int128 span = take_wide(key);
  const Int128 days = span / kMicrosPerDay;
  Interval interval{.months = days == clamped(days) ? 0 : clamped(days / 30)};
  interval.days = clamped(days - Int128{interval.months} * 30);
  interval.micros = static_cast<int64_t>(span - interval.span());
  return interval;
}

Interval take_exact_interval(std::string_view& key) {
  const Int128 span = take_wide(key);
  const int64_t parts = take_int(key) ^ INT64_MIN;
  Interval interval{static_cast<int32_t>(parts >> 32), static_cast<int32_t>(parts), 0};
  interval.micros = static_cast<int64_t>(span - interval.span());
  return interval;
}

std::string take_escaped(std::string_view& key) {
  std::string bytes;
  size_t at = 0;
  for (; key[at] != 0; ++at) bytes += key[at] == 1 ? static_cast<char>(key[++at] - 1) : key[at];
  key.remove_prefix(at + 1);
  return bytes;
}

// A zero ends it. The elements of an array may hold zeros, but none starts with one.
std::string_view take_text(std::string_view& key, Type type) {
  size_t size = 0;
  if (type.is_array() || type.id == TypeId::Record) {
    for (Elements elements(key, type); key[size] != 0;) size += elements.next()->size();
  } else {
    size = key.find('\0');
  }
  return take_bytes(key, size + 1).substr(0, size);
}

std::string array_of_order_key(std::string_view key, TypeId element) {
  std::string array;
  while (!key.empty()) {
    if (is_null_element(take_bytes(key, 1))) {
      append_element(Value::null(element), array);
    } else if (element == TypeId::Jsonb) {
      append_element({element, take_json_of_order_key(key)}, array);
    } else if (element == TypeId::Numeric) {
      append_element({element, take_decimal_element(key)}, array);
    } else {
      append_element({element, take_span(key)}, array);
    }
  }
  return array;
}

Text take_bytes_value(std::string_view& key, bool is_null, bool exact, Column& to) {
  const Type type = to.type();
  if (type.id != TypeId::Bytea && (exact || !has_order_key(type))) return to.copy_text(take_text(key, type));
  const std::string bytes = take_escaped(key);
  if (is_null || type.id == TypeId::Bytea) return to.copy_text(bytes);
  std::string_view rest = bytes;
  return to.copy_text(type.is_array() ? array_of_order_key(rest, type.element())
                                      : take_json_of_order_key(rest));
}

void take_value(std::string_view& key, bool is_null, bool exact, Column& to, size_t row) {
  const auto set = [&]<class T>(T value) { to.values<T>()[row] = value; };
  switch (to.type().layout()) {
    case Layout::Bool: return set(take_bytes(key, 1)[0] != 0);
    case Layout::Int: return set(take_int(key));
    case Layout::Float: return set(take_double(key));
    case Layout::Decimal: return set(take_decimal_key(key, exact));
    case Layout::Interval: return set(exact ? take_exact_interval(key) : take_span(key));
    case Layout::Text: return set(take_bytes_value(key, is_null, exact, to));
  }
}

}  // namespace

void decode_key_part(std::string_view& key, const KeyColumn& part, Column& to, size_t row) {
  const bool is_null = take_bytes(key, 1)[0] != kValueTag;
  if (part.descending) {
    std::string ascending(key);
    for (char& byte : ascending) byte = static_cast<char>(~byte);
    std::string_view rest = ascending;
    take_value(rest, is_null, part.exact, to, row);
    key.remove_prefix(key.size() - rest.size());
  } else {
    take_value(key, is_null, part.exact, to, row);
  }
  if (is_null) to.set_null(row);
}

Rows decode_keys(std::span<const std::string_view> keys, std::span<const Type> types,
                 const KeyLayout& layout) {
  std::vector<std::string_view> rests(keys.begin(), keys.end());
  Rows rows{.count = keys.size()};
  for (size_t c = 0; c < layout.size(); ++c) {
    Column column(types[c], keys.size());
    for (size_t row = 0; row < keys.size(); ++row) decode_key_part(rests[row], layout[c], column, row);
    rows.columns.push_back(share(std::move(column)));
  }
  return rows;
}

}  // namespace weir
