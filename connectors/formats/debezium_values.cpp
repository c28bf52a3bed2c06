#include "connectors/formats/debezium_values.h"

#include <algorithm>
#include <utility>

#include "common/columns/array.h"
#include "common/encoding/base64.h"
#include "common/encoding/text_form.h"
#include "common/text/text_scanner.h"
#include "common/time/datetime.h"
#include "common/types/decimal.h"
#include "common/types/json_object.h"

namespace weir {
namespace {

// Debezium writes infinity as an extreme of the type that carries it, give or take a few hours. These bounds
// lie between those extremes and every finite time. The second is about 2262 in nanoseconds.
constexpr int64_t kInfiniteDays = 2'146'000'000;
constexpr int64_t kInfiniteTicks = 9'223'372'036'825'200'000;
constexpr int64_t kInfiniteYear = 5'877'000;

std::string infinity_text(bool is_negative) { return is_negative ? "-infinity" : "infinity"; }

std::string text_in_utc(const Value& value) { return format_value(value, TimeZone()); }

int64_t integer_of(std::string_view json) {
  return parse_value(json, TypeId::BigInt, TimeZone()).as<int64_t>();
}

// It takes the alphabet for URLs too, which differs only in two characters that the other lacks.
std::string base64_bytes(std::string_view json) {
  std::string text = json_kind(json) == JsonKind::String ? json_unquote(json) : "?";
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  std::optional<std::string> bytes = from_base64(text);
  if (!bytes) throw SqlError(sqlstate::kInvalidText, "it is not base64");
  return std::move(*bytes);
}

// The unscaled number is in two's complement, with the highest byte first.
Int128 base64_unscaled(std::string_view json) {
  const std::string bytes = base64_bytes(json);
  if (bytes.empty() || bytes.size() > sizeof(Int128)) throw_numeric_overflow();
  UInt128 bits = static_cast<int8_t>(bytes[0]) < 0 ? ~UInt128{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
  return static_cast<Int128>(bits);
}

std::string base64_decimal(std::string_view json, int64_t scale) {
  return text_in_utc(
      {TypeId::Numeric, parse_decimal(fmt::format("{}e{}", base64_unscaled(json), -Int128{scale}))});
}

// PostgreSQL moves no value of up to 24 bytes out of its row. A NUMERIC has a header of 3 or 5 bytes, and 2
// bytes for each group of four digits from the first to the last that is not zero.
constexpr int64_t kFewestToastedDigits = 34;

bool is_long_number(Int128 unscaled, int64_t scale) {
  const std::string digits = fmt::format("{}", unscaled);
  if (std::ssize(digits) < kFewestToastedDigits) return false;
  const auto group_at = [&](size_t index) {
    return floor_div(static_cast<int64_t>(digits.size() - 1 - index) - scale, 4);
  };
  const int64_t first = group_at(unscaled < 0 ? 1 : 0);
  const int64_t groups = first - group_at(digits.find_last_not_of('0')) + 1;
  return (scale > 63 || first > 63 ? 5 : 3) + 2 * groups > 24;
}

// From ISO 8601 as Java writes it, with a sign on a year past 9999, a year 0 and a Z after a date, to the
// form that Weir reads.
std::string iso_instant(std::string_view text) {
  if (text == "infinity" || text == "-infinity") return std::string(text);
  TextScanner in(text);
  const bool is_negative = in.sign() < 0;
  const std::string_view digits = in.digits();
  if (digits.size() < 4 || in.peek() != '-')
    throw SqlError(sqlstate::kInvalidDatetime, "it is not a date or time in ISO 8601");
  const int64_t year = digits_value(digits);
  if (year >= kInfiniteYear) return infinity_text(is_negative);
  std::string_view rest = in.rest();
  if (rest.ends_with('Z') && rest.find(':') == std::string_view::npos) rest.remove_suffix(1);
  const bool is_bc = is_negative || year == 0;
  return fmt::format("{:04}{}{}", is_bc ? year + 1 : year, rest, is_bc ? " BC" : "");
}

// 5.00 is an integer, though its text is not.
std::string_view without_zero_fraction(std::string_view number) {
  const size_t point = number.find('.');
  return point != std::string_view::npos && number.find_first_not_of('0', point + 1) == std::string_view::npos
             ? number.substr(0, point)
             : number;
}

// Converts the values of one column, by way of their text form.
class DebeziumConverter {
 public:
  DebeziumConverter(const InputColumn& column, const DebeziumFormat& format, const TimeZone& zone)
      : column_(column), format_(format), zone_(zone), type_(scalar_type(column.type)) {}

  Value convert(std::string_view json, const DebeziumSchema& schema) const {
    if (!column_.type.is_array()) return scalar(json, schema);
    if (json_kind(json) != JsonKind::Array) return parse_value(json_text(json), column_.type, zone_);
    std::string array;
    for (JsonParts parts(json); const std::optional<std::string_view> element = parts.next();) {
      if (json_kind(*element) == JsonKind::Array && type_.id != TypeId::Jsonb)
        throw SqlError(sqlstate::kNotSupported, "an array of arrays is not supported; use JSONB");
      append_element(json_kind(*element) == JsonKind::Null
                         ? Value::null(type_)
                         : scalar(*element, schema.items ? *schema.items : DebeziumSchema()),
                     array);
    }
    return {column_.type, std::move(array)};
  }

 private:
  using Kind = DebeziumFormat::Kind;

  Value scalar(std::string_view json, const DebeziumSchema& schema) const {
    if (type_.id == TypeId::Bytea) return bytes(json, schema);
    if (type_.id == TypeId::Jsonb || (type_.is_string() && json_kind(json) == JsonKind::Array))
      return parse_value(as_json(json, schema), type_, zone_);
    const std::optional<std::string> special = decoded(json, schema);
    const std::string text = special ? *special : json_text(json);
    if (type_.id == TypeId::Timestamp) {
      // This applies an offset, if there is one.
      return {type_, parse_value(text, TypeId::TimestampTz, TimeZone()).data};
    }
    return parse_value(type_.is_integer() ? without_zero_fraction(text) : text, type_, zone_);
  }

  Value bytes(std::string_view json, const DebeziumSchema& schema) const {
    if (json_kind(json) != JsonKind::String) throw SqlError(sqlstate::kInvalidText, "it is not bytes");
    if (schema.type == "bytes" || format_.kind == Kind::Base64) return {type_, base64_bytes(json)};
    if (format_.kind != Kind::Hex) throw format_needed(column_);
    return parse_value("\\x" + json_unquote(json), type_, zone_);
  }

  std::string as_json(std::string_view json, const DebeziumSchema& schema) const {
    if (json_kind(json) == JsonKind::Array && schema.items) {
      std::vector<std::string> elements;
      for (JsonParts parts(json); const std::optional<std::string_view> element = parts.next();)
        elements.push_back(as_json(*element, *schema.items));
      return '[' + join(elements, ", ") + ']';
    }
    if (json_kind(json) == JsonKind::String && (schema.type.empty() || schema.name == "Json"))
      return json_unquote(json);
    const std::optional<std::string> text = decoded(json, schema);
    if (!text) return std::string(json);
    return schema.name.ends_with("Decimal") ? *text : json_string(*text);
  }

  // The value's text form, or nothing if its JSON is that already.
  std::optional<std::string> decoded(std::string_view json, const DebeziumSchema& schema) const {
    switch (json_kind(json)) {
      case JsonKind::Number: return from_number(json, schema.name);
      case JsonKind::String: return from_string(json, schema);
      case JsonKind::Object: return from_object(json, schema);
      case JsonKind::Boolean:
        // MySQL's BOOLEAN is a TINYINT, which Debezium sends in some events as a number and in some as a
        // boolean.
        return type_.is_number() ? std::optional<std::string>(json == "true" ? "1" : "0") : std::nullopt;
      default: return std::nullopt;
    }
  }

  std::optional<std::string> from_number(std::string_view json, std::string_view name) const {
    if (type_.is_number()) return std::nullopt;
    if (type_.id == TypeId::Boolean) return integer_of(json) != 0 ? "true" : "false";
    if (name == "Date") return instant(integer_of(json), kNanosPerDay);
    const int64_t named_unit = name.starts_with("Nano") ? 1 : name.starts_with("Micro") ? 1000 : 1'000'000;
    if (name.ends_with("Timestamp")) return instant(integer_of(json), named_unit);
    if (name.ends_with("Time") || name.ends_with("Duration")) return span(integer_of(json), named_unit);

    if (format_.kind == Kind::Count) {
      return type_.id == TypeId::Interval ? span(integer_of(json), format_.nanos_per_tick)
                                          : instant(integer_of(json), format_.nanos_per_tick);
    }
    // In every mode of Debezium's, a date that is a number counts days.
    if (type_.id == TypeId::Date) return instant(integer_of(json), kNanosPerDay);
    if (type_.is_timestamp() || type_.id == TypeId::Interval) throw format_needed(column_);
    return std::nullopt;
  }

  static Int128 micros_of(int64_t ticks, int64_t nanos_per_tick) {
    return nanos_per_tick == 1 ? floor_div(ticks, 1000) : Int128{ticks} * (nanos_per_tick / 1000);
  }

  static std::string span(int64_t ticks, int64_t nanos_per_tick) {
    return text_in_utc({TypeId::Interval, checked_interval(0, 0, micros_of(ticks, nanos_per_tick))});
  }

  std::string instant(int64_t ticks, int64_t nanos_per_tick) const {
    const bool is_date = nanos_per_tick == kNanosPerDay;
    const int64_t infinite = is_date ? kInfiniteDays : kInfiniteTicks;
    if (ticks >= infinite || ticks <= -infinite) return infinity_text(ticks < 0);
    if (is_date) return text_in_utc({TypeId::Date, checked_date(ticks)});
    return text_in_utc({type_.is_timestamp() ? type_ : TypeId::Timestamp,
                        checked_timestamp(micros_of(ticks, nanos_per_tick))});
  }

  std::optional<std::string> from_string(std::string_view json, const DebeziumSchema& schema) const {
    if (schema.name == "Decimal") return base64_decimal(json, schema.scale);
    if (type_.is_number()) return number_in_string(json, schema);
    if (type_.is_timestamp() || type_.id == TypeId::Date) return iso_instant(json_unquote(json));
    // A time of day, which Debezium gives in UTC.
    if (type_.id == TypeId::Interval && json.ends_with("Z\""))
      return std::string(json.substr(1, json.size() - 3));
    return std::nullopt;
  }

  std::string number_in_string(std::string_view json, const DebeziumSchema& schema) const {
    std::string text = json_unquote(json);
    if (schema.type.empty() && format_.kind == Kind::Base64) return base64_decimal(json, format_.scale);
    if (text == "NaN" || text == "NAN") return "NaN";
    if (text == "Infinity" || text == "POSITIVE_INFINITY") return "Infinity";
    if (text == "-Infinity" || text == "NEGATIVE_INFINITY") return "-Infinity";
    // "1234" is valid base64 too. Only a point tells the two apart for all of a column's values.
    if (schema.type.empty() && format_.kind != Kind::Text && text.find('.') == std::string::npos)
      throw format_needed(column_);
    return text;
  }

  std::optional<std::string> from_object(std::string_view json, const DebeziumSchema& schema) const {
    if (schema.type.empty() ? !type_.is_number() : schema.name != "VariableScaleDecimal") return std::nullopt;
    const auto scale = json_member(json, "scale");
    const auto value = json_member(json, "value");
    if (!scale || !value) return std::nullopt;
    return base64_decimal(*value, integer_of(*scale));
  }

  const InputColumn& column_;
  const DebeziumFormat& format_;
  const TimeZone& zone_;
  Type type_;  // of the column, or of its elements
};

std::vector<std::string> toast_placeholders() {
  constexpr std::string_view kText = "__debezium_unavailable_value";
  const std::string text = json_string(kText);
  const std::string hex = text_in_utc({TypeId::Bytea, std::string(kText)}).substr(2);
  std::vector<std::string> forms;
  for (const std::string& scalar : {text, json_string(to_base64(kText)), json_string(hex)}) {
    forms.push_back(scalar);
    forms.push_back('[' + scalar + ']');
  }
  // For arrays of integers or dates, the text's bytes; for those of UUIDs, the UUID named by the text.
  forms.push_back(json_array(kText, [](char byte) { return std::to_string(byte); }));
  forms.emplace_back(R"(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"])");
  // For hstore, as a map and as a string of JSON.
  forms.push_back(fmt::format("{{{0}: {0}}}", text));
  forms.push_back(json_string(fmt::format("{{{0}:{0}}}", text)));
  return forms;
}

}  // namespace

std::string json_text(std::string_view json) {
  return json_kind(json) == JsonKind::String ? json_unquote(json) : std::string(json);
}

Value debezium_value(std::string_view json, const DebeziumSchema& schema, const InputColumn& column,
                     const DebeziumFormat& format, const TimeZone& zone) {
  return DebeziumConverter(column, format, zone).convert(json, schema);
}

bool is_toast_placeholder(std::string_view json) {
  static const std::vector<std::string> forms = toast_placeholders();
  return std::ranges::find(forms, json) != forms.end();
}

bool may_lack_toast_placeholder(const DebeziumSchema& schema, Type type, const DebeziumFormat& format) {
  const Type scalar = scalar_type(type);
  if (schema.name == "Decimal" || schema.name == "Bits")
    return schema.precision == 0 || schema.precision >= kFewestToastedDigits;
  // A decimal with no fixed scale, or a geometry. A point has a fixed size.
  if (schema.type == "struct") return schema.name != "Point";
  if (schema.type.empty() && type.is_number()) {
    return format.kind == DebeziumFormat::Kind::Base64 ||
           (format.kind != DebeziumFormat::Kind::Text && !type.is_integer());
  }
  if (scalar.id == TypeId::Bytea) return (schema.items ? *schema.items : schema).type != "bytes";
  if (schema.items) {
    const DebeziumSchema& items = *schema.items;
    if (items.name == "Json" || items.name == "Uuid") return false;
    if (!items.name.empty()) return true;
    return items.type == "string" ? scalar.is_number() : items.type != "int32" && items.type != "int64";
  }
  return type.is_array() && !scalar.is_string() && scalar.id != TypeId::Jsonb &&
         scalar.id != TypeId::Integer && scalar.id != TypeId::BigInt;
}

// Any value that is larger than a TOAST pointer may have been moved out of its row, if that was once wide. An
// array's header alone is nearly that large.
bool may_be_toasted(const Value& value) {
  constexpr size_t kLongestInlineBytes = 19;
  if (value.is_null()) return false;
  if (value.type.id == TypeId::Numeric)
    return is_long_number(value.as<Decimal>().unscaled(), value.as<Decimal>().scale());
  return value.type.layout() == Layout::Text &&
         value.as<std::string>().size() > (value.type.is_array() ? 0 : kLongestInlineBytes);
}

bool is_toastable_decimal(std::string_view json, const DebeziumSchema& schema, Type type,
                          const DebeziumFormat& format) {
  if (!type.is_number()) return false;
  if (json_kind(json) == JsonKind::Object) {
    const auto scale = json_member(json, "scale");
    const auto value = json_member(json, "value");
    return scale && value && is_long_number(base64_unscaled(*value), integer_of(*scale));
  }
  if (json_kind(json) != JsonKind::String) return false;
  if (schema.name == "Decimal") return is_long_number(base64_unscaled(json), schema.scale);
  return schema.type.empty() && format.kind == DebeziumFormat::Kind::Base64 &&
         is_long_number(base64_unscaled(json), format.scale);
}

}  // namespace weir
