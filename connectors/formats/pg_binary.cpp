#include "connectors/formats/pg_binary.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "common/columns/array.h"
#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/time/datetime.h"
#include "common/types/constrain.h"
#include "common/types/jsonb.h"
#include "common/types/pg_types.h"

namespace weir {
namespace {

// PostgreSQL counts from 2000-01-01.
constexpr int64_t kEpochDays = days_from_civil({2000, 1, 1});
constexpr int64_t kEpochMicros = kEpochDays * kMicrosPerDay;

constexpr uint8_t kJsonbVersion = 1;

// A numeric is a header and groups of four digits, the first of which counts 10000^weight.
constexpr int kGroupDigits = 4;
constexpr uint16_t kGroupBase = 10'000;
constexpr uint16_t kPositive = 0;
constexpr uint16_t kNegative = 0x4000;
constexpr uint16_t kNotANumber = 0xC000;
constexpr uint16_t kInfinity = 0xD000;
constexpr uint16_t kMinusInfinity = 0xF000;

template <class T>
void put(T value, std::string& out) {
  auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  if constexpr (std::endian::native == std::endian::little) std::ranges::reverse(bytes);
  out.append(bytes.data(), bytes.size());
}

// Takes big-endian fields from one value.
class FieldReader {
 public:
  FieldReader(std::string_view bytes, Type type) : rest_(bytes), type_(type) {}

  template <class T>
  T get() {
    require(rest_.size() >= sizeof(T));
    std::array<char, sizeof(T)> bytes;
    rest_.remove_prefix(rest_.copy(bytes.data(), bytes.size()));
    if constexpr (std::endian::native == std::endian::little) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  template <class T>
  T last() {
    require(rest_.size() == sizeof(T));
    return get<T>();
  }

  std::string_view rest() const { return rest_; }

  std::string_view take(size_t size) {
    require(rest_.size() >= size);
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  void require(bool well_formed) const {
    if (well_formed) return;
    throw SqlError(sqlstate::kInvalidBinary, "incorrect binary data format for type {}", type_.name());
  }

 private:
  std::string_view rest_;
  Type type_;
};

std::string_view checked_text(std::string_view bytes) {
  if (is_valid_utf8(bytes) && bytes.find('\0') == std::string_view::npos) return bytes;
  throw SqlError(sqlstate::kInvalidEncoding, "invalid byte sequence for encoding \"UTF8\": {}",
                 quote_input(bytes));
}

// Goes by way of text, so that rounding and errors are those of the text form.
Decimal decode_numeric(FieldReader& in) {
  const auto groups = in.get<uint16_t>();
  const auto weight = in.get<int16_t>();
  const auto sign = in.get<uint16_t>();
  const auto scale = in.get<uint16_t>();
  if (sign == kNotANumber) return parse_decimal("NaN");
  if (sign == kInfinity || sign == kMinusInfinity) return parse_decimal("Infinity");
  in.require(sign == kPositive || sign == kNegative);

  std::string text = sign == kNegative ? "-0" : "0";
  for (int i = 0; i < groups; ++i) {
    const auto group = in.get<uint16_t>();
    in.require(group < kGroupBase);
    append_number(group, text, kGroupDigits);
  }
  in.require(in.rest().empty());
  append_number(int64_t{kGroupDigits} * (weight + 1 - groups), text += 'e');
  return rescale(parse_decimal(text), scale, Rounding::TowardZero);
}

void encode_numeric(const Decimal& value, std::string& out) {
  // Least significant first. The last fractional group is filled up with zeros.
  std::array<uint16_t, Decimal::kMaxDigits / kGroupDigits + 2> groups{};
  const int fraction_groups = (value.scale() + kGroupDigits - 1) / kGroupDigits;
  int padding = fraction_groups * kGroupDigits - value.scale();
  int end = 0;
  for (Int128 rest = value.unscaled() < 0 ? -value.unscaled() : value.unscaled(); rest != 0; padding = 0) {
    const Int128 base = kPowersOfTen[kGroupDigits - padding];
    groups[end++] = static_cast<uint16_t>(rest % base * kPowersOfTen[padding]);
    rest /= base;
  }
  int begin = 0;
  while (begin < end && groups[begin] == 0) ++begin;

  put(static_cast<uint16_t>(end - begin), out);
  put(static_cast<int16_t>(end == 0 ? 0 : end - 1 - fraction_groups), out);
  put(value.unscaled() < 0 ? kNegative : kPositive, out);
  put(static_cast<uint16_t>(value.scale()), out);
  for (int i = end - 1; i >= begin; --i) put(groups[i], out);
}

Interval decode_interval(FieldReader& in) {
  const auto micros = in.get<int64_t>();
  const auto days = in.get<int32_t>();
  return {in.last<int32_t>(), days, micros};
}

void encode_interval(const Interval& value, std::string& out) {
  put(value.micros, out);
  put(value.days, out);
  put(value.months, out);
}

std::string decode_jsonb(FieldReader& in) {
  in.require(in.get<uint8_t>() == kJsonbVersion);
  return parse_jsonb(checked_text(in.rest()));
}

// Its dimensions, whether it has NULLs, its elements' type, each dimension's size and first index, and then
// each element after its size.
std::string decode_array(FieldReader& in, Type type) {
  const auto dimensions = in.get<int32_t>();
  in.get<int32_t>();
  const std::optional<Type> sent = type_with_oid(in.get<Oid>());
  in.require(sent && array_of(sent->id) == array_of(type.element()));
  const int32_t count = dimensions == 0 ? 0 : in.get<int32_t>();
  if (dimensions != 0 && (dimensions != 1 || in.get<int32_t>() != (type.is_vector() ? 0 : 1))) {
    throw SqlError(sqlstate::kNotSupported, "an array must have one dimension, which counts from 1")
        .with_hint("Use JSONB for lists of lists.");
  }
  std::string array;
  Column element(type.element(), 1);
  for (int32_t i = 0; i < count; ++i) {
    if (const auto size = in.get<int32_t>(); size == -1) {
      append_element(Value::null(element.type()), array);
    } else {
      decode_binary_into(in.take(static_cast<uint32_t>(size)), element, 0);
      append_element(element, 0, array);
    }
  }
  in.require(in.rest().empty());
  return array;
}

void encode_array(std::string_view array, Type type, std::string& out) {
  const Column elements = unpack_array(array, type);
  put<int32_t>(array.empty() ? 0 : 1, out);
  put<int32_t>(elements.nulls() ? 1 : 0, out);
  put(wire_type(elements.type()).oid, out);
  if (array.empty()) return;
  put(static_cast<int32_t>(elements.size()), out);
  put<int32_t>(type.is_vector() ? 0 : 1, out);
  for (size_t row = 0; row < elements.size(); ++row) {
    std::string bytes;
    if (!elements.is_null(row)) encode_binary(elements, row, bytes);
    put(elements.is_null(row) ? -1 : static_cast<int32_t>(bytes.size()), out);
    out += bytes;
  }
}

}  // namespace

void decode_binary_into(std::string_view bytes, Column& column, size_t row) {
  const Type type = column.type();
  FieldReader in(bytes, type);
  const auto set = [&]<class T>(T value) { column.values<T>()[row] = value; };
  const auto set_bytes = [&](std::string_view value) { set(column.copy_text(constrain(value, type))); };
  switch (type.id) {
    case TypeId::Boolean: return set(in.last<uint8_t>() != 0);
    case TypeId::SmallInt: return set(int64_t{in.last<int16_t>()});
    case TypeId::Integer: return set(int64_t{in.last<int32_t>()});
    case TypeId::BigInt: return set(in.last<int64_t>());
    case TypeId::Numeric: return set(constrain(decode_numeric(in), type));
    case TypeId::Real: return set(double{in.last<float>()});
    case TypeId::Double: return set(in.last<double>());
    case TypeId::Date: return set(checked_date(in.last<int32_t>() + kEpochDays));
    case TypeId::Timestamp:
    case TypeId::TimestampTz: return set(checked_timestamp(Int128{in.last<int64_t>()} + kEpochMicros));
    case TypeId::Interval: return set(decode_interval(in));
    case TypeId::Bytea: return set_bytes(bytes);
    case TypeId::Jsonb: return set_bytes(decode_jsonb(in));
    case TypeId::Unknown:
    case TypeId::Text:
    case TypeId::Varchar: return set_bytes(checked_text(bytes));
    default: return type.is_oid() ? set(int64_t{in.last<Oid>()}) : set_bytes(decode_array(in, type));
  }
}

Value decode_binary(std::string_view bytes, Type type) {
  Column column(type, 1);
  decode_binary_into(bytes, column, 0);
  return column.get(0);
}

void encode_binary(const Column& column, size_t row, std::string& out) {
  const auto integer = [&] { return column.values<int64_t>()[row]; };
  switch (column.type().id) {
    case TypeId::Boolean: return put(column.values<bool>()[row], out);
    case TypeId::SmallInt: return put(static_cast<int16_t>(integer()), out);
    case TypeId::Integer: return put(static_cast<int32_t>(integer()), out);
    case TypeId::BigInt: return put(integer(), out);
    case TypeId::Numeric: return encode_numeric(column.values<Decimal>()[row], out);
    case TypeId::Real: return put(static_cast<float>(column.values<double>()[row]), out);
    case TypeId::Double: return put(column.values<double>()[row], out);
    case TypeId::Date: return put(static_cast<int32_t>(integer() - kEpochDays), out);
    case TypeId::Timestamp:
    case TypeId::TimestampTz: return put(checked_timestamp(integer()) - kEpochMicros, out);
    case TypeId::Interval: return encode_interval(column.values<Interval>()[row], out);
    case TypeId::Jsonb: put(kJsonbVersion, out); [[fallthrough]];
    case TypeId::Unknown:
    case TypeId::Text:
    case TypeId::Varchar:
    case TypeId::Bytea: out += column.values<Text>()[row].view(); return;
    case TypeId::Record: return format_into(column, row, TimeZone(), out);
    default:
      if (column.type().is_oid()) return put(static_cast<Oid>(integer()), out);
      return encode_array(column.values<Text>()[row].view(), column.type(), out);
  }
}

}  // namespace weir
