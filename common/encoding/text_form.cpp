#include "common/encoding/text_form.h"

#include <array>
#include <charconv>
#include <limits>

#include "common/columns/array.h"
#include "common/encoding/array_text.h"
#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/time/datetime_text.h"
#include "common/types/constrain.h"
#include "common/types/jsonb.h"

namespace weir {
namespace {

bool parse_boolean(std::string_view text) {
  const std::string_view word = trim_space(text);
  const auto starts = [&](std::string_view name, size_t least = 1) {
    return word.size() >= least && equals_ignoring_case(word, name.substr(0, word.size()));
  };
  if (starts("true") || starts("yes") || starts("on", 2) || word == "1") return true;
  if (starts("false") || starts("no") || starts("off", 2) || word == "0") return false;
  throw invalid_input("boolean", text);
}

// Returns none for a number that T cannot hold, and throws for text that is not a number.
template <class T>
std::optional<T> parse_number(std::string_view text, Type type) {
  TextScanner in(text);
  in.skip_space();
  if (in.accept('+') && in.peek() == '-') throw invalid_input(type.name(), text);
  T value{};
  const auto [end, error] = std::from_chars(in.rest().begin(), in.rest().end(), value);
  in.skip(end - in.rest().begin());
  in.skip_space();
  if (error == std::errc::invalid_argument || !in.at_end()) throw invalid_input(type.name(), text);
  return error == std::errc() ? std::optional(value) : std::nullopt;
}

int64_t parse_integer(std::string_view text, Type type) {
  const std::optional<int64_t> value = parse_number<int64_t>(text, type);
  if (value && in_range(*value, type.id)) return *value;
  throw SqlError(sqlstate::kOutOfRange, "value {} is out of range for type {}", quote_input(text),
                 type.name());
}

template <class T>
double parse_float(std::string_view text, Type type) {
  if (const std::optional<T> value = parse_number<T>(text, type)) return *value;
  throw SqlError(sqlstate::kOutOfRange, "{} is out of range for type {}", quote_input(text), type.name());
}

// The fewest digits that read back as the same value.
template <class T>
void format_float(T value, std::string& out) {
  if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    out += value < 0 ? "-Infinity" : "Infinity";
  } else {
    constexpr auto kPlainLimit = static_cast<T>(kPowersOfTen[std::numeric_limits<T>::digits10]);
    const bool plain =
        value == 0 || (std::abs(value) >= static_cast<T>(1e-4) && std::abs(value) < kPlainLimit);
    const auto layout = plain ? std::chars_format::fixed : std::chars_format::scientific;
    std::array<char, 32> text;
    out.append(text.data(), std::to_chars(text.begin(), text.end(), value, layout).ptr - text.begin());
  }
}

// Takes the byte that the next `count` digits spell.
std::optional<char> read_byte(TextScanner& in, size_t count, int base) {
  const std::string_view digits = in.rest().substr(0, count);
  uint8_t byte = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), byte, base);
  if (error != std::errc() || end != digits.end() || digits.size() != count) return std::nullopt;
  in.skip(count);
  return static_cast<char>(byte);
}

std::optional<char> read_escaped_byte(TextScanner& in) {
  const char first = in.peek();
  in.skip(1);
  return first != '\\' || in.accept('\\') ? first : read_byte(in, 3, 8);
}

// \x and pairs of hex digits, or bytes with \\ and \ooo escapes.
std::string parse_bytea(std::string_view text) {
  const bool is_hex = text.starts_with("\\x");
  TextScanner in(text.substr(is_hex ? 2 : 0));
  std::string bytes;
  while (true) {
    if (is_hex) in.skip_space();
    if (in.at_end()) return bytes;
    const std::optional<char> byte = is_hex ? read_byte(in, 2, 16) : read_escaped_byte(in);
    if (!byte) throw invalid_input("bytea", text);
    bytes += *byte;
  }
}

void format_bytea(std::string_view bytes, std::string& out) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  out += "\\x";
  for (const char byte : bytes) {
    out += kHexDigits[static_cast<uint8_t>(byte) >> 4];
    out += kHexDigits[byte & 15];
  }
}

// From "2025-01-02 03:04:05+06" to "2025-01-02T03:04:05+06:00".
void make_iso_8601(std::string& text, TypeId type) {
  text[text.find(' ')] = 'T';
  if (type != TypeId::TimestampTz) return;
  const size_t after_hours = text.find_last_of("+-") + 3;
  if (text[after_hours] != ':') text.insert(after_hours, ":00");
}

}  // namespace

void parse_into(std::string_view text, const TimeZone& zone, Column& column, size_t row) {
  const Type type = column.type();
  const auto set = [&]<class T>(T value) { column.values<T>()[row] = value; };
  const auto set_bytes = [&](std::string_view bytes) { set(column.copy_text(constrain(bytes, type))); };
  switch (type.id) {
    case TypeId::Boolean: return set(parse_boolean(text));
    case TypeId::SmallInt:
    case TypeId::Integer:
    case TypeId::BigInt: return set(parse_integer(text, type));
    case TypeId::Numeric: return set(constrain(parse_decimal(text), type));
    case TypeId::Real: return set(parse_float<float>(text, type));
    case TypeId::Double: return set(parse_float<double>(text, type));
    case TypeId::Date: return set(parse_date(text));
    case TypeId::Timestamp: return set(parse_timestamp(text));
    case TypeId::TimestampTz: return set(parse_timestamptz(text, zone));
    case TypeId::Interval: return set(parse_interval(text));
    case TypeId::Bytea: return set_bytes(parse_bytea(text));
    case TypeId::Jsonb: return set_bytes(parse_jsonb(text));
    case TypeId::Unknown:
    case TypeId::Text:
    case TypeId::Varchar: return set_bytes(text);
    default: return type.is_oid() ? set(parse_integer(text, type)) : set_bytes(parse_array(text, type, zone));
  }
}

Value parse_value(std::string_view text, Type type, const TimeZone& zone) {
  Column column(type, 1);
  parse_into(text, zone, column, 0);
  return column.get(0);
}

void format_into(const Column& column, size_t row, const TimeZone& zone, std::string& out) {
  switch (column.type().id) {
    case TypeId::Boolean: out += column.values<bool>()[row] ? 't' : 'f'; return;
    case TypeId::SmallInt:
    case TypeId::Integer:
    case TypeId::BigInt: return append_number(column.values<int64_t>()[row], out);
    case TypeId::Numeric: return format_decimal(column.values<Decimal>()[row], out);
    case TypeId::Real: return format_float(static_cast<float>(column.values<double>()[row]), out);
    case TypeId::Double: return format_float(column.values<double>()[row], out);
    case TypeId::Date: return format_date(column.values<int64_t>()[row], out);
    case TypeId::Timestamp: return format_timestamp(column.values<int64_t>()[row], out);
    case TypeId::TimestampTz: return format_timestamptz(column.values<int64_t>()[row], zone, out);
    case TypeId::Interval: return format_interval(column.values<Interval>()[row], out);
    case TypeId::Bytea: return format_bytea(column.values<Text>()[row].view(), out);
    case TypeId::Unknown:
    case TypeId::Text:
    case TypeId::Varchar:
    case TypeId::Jsonb: out += column.values<Text>()[row].view(); return;
    default:
      if (column.type().is_oid()) return append_number(column.values<int64_t>()[row], out);
      return format_array(column.values<Text>()[row].view(), column.type(), zone, out);
  }
}

std::string format_value(const Value& value, const TimeZone& zone) {
  if (value.is_null()) return "NULL";
  std::string text;
  format_into(Column::repeated(value, 1), 0, zone, text);
  return text;
}

void format_as_jsonb(const Column& column, size_t row, const TimeZone& zone, std::string& out) {
  const Type type = column.type();
  if (column.is_null(row)) {
    out += "null";
  } else if (type.id == TypeId::Boolean) {
    out += column.values<bool>()[row] ? "true" : "false";
  } else if (type.id == TypeId::Jsonb || type.id == TypeId::Numeric || type.is_integer()) {
    format_into(column, row, zone, out);
  } else if (type.is_array()) {
    const Column elements = unpack_array(column.values<Text>()[row].view(), type);
    out += '[';
    for (size_t i = 0; i < elements.size(); ++i) format_as_jsonb(elements, i, zone, out += i > 0 ? ", " : "");
    out += ']';
  } else {
    std::string text;
    format_into(column, row, zone, text);
    if (type.is_timestamp()) make_iso_8601(text, type.id);
    if (type.is_number() && std::isfinite(column.values<double>()[row])) {
      // An exponent and a negative zero are not canonical.
      out += text == "-0" || text.find('e') != std::string::npos ? parse_jsonb(text) : text;
    } else {
      append_json_string(text, out);
    }
  }
  constrain_size(out.size());
}

}  // namespace weir
