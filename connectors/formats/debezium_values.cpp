// Debezium's encodings of dates, times, decimals and bytes.

#include <algorithm>

#include "common/base64.h"
#include "common/datetime.h"
#include "common/decimal.h"
#include "common/json_object.h"
#include "common/text_form.h"
#include "connectors/formats/debezium.h"

namespace weir {
namespace {

using FieldSchema = DebeziumReader::FieldSchema;

std::string as_json(const Value& value) { return json_string(format_value(value, TimeZone())); }

int64_t integer_of(std::string_view json) {
  return parse_value(json, TypeId::BigInt, TimeZone()).as<int64_t>();
}

std::string bytes_of(std::string_view json) {
  const std::optional<std::string> bytes =
      json_kind(json) == JsonKind::String ? from_base64(json_unquote(json)) : std::nullopt;
  if (!bytes) throw SqlError(sqlstate::kInvalidText, "it is not base64");
  return *bytes;
}

// The unscaled number is in two's complement, with the highest byte first.
std::string decimal_of(std::string_view json, int64_t scale) {
  const std::string bytes = bytes_of(json);
  if (bytes.empty() || bytes.size() > sizeof(Int128)) throw_numeric_overflow();
  UInt128 bits = static_cast<int8_t>(bytes[0]) < 0 ? ~UInt128{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
  return as_json(
      {TypeId::Numeric, parse_decimal(fmt::format("{}e{}", static_cast<Int128>(bits), -Int128{scale}))});
}

std::string undeclared_decimal(std::string_view json, Type type, const DebeziumRules& rules) {
  const std::string text = json_unquote(json);
  const bool may_be_text = text.find_first_not_of("0123456789.-") == std::string::npos;
  if (!rules.decimals_are_base64 && may_be_text && from_base64(text)) {
    throw SqlError(
        sqlstate::kInvalidText,
        "with no schema, it could be a number or base64; set decimal_format to 'text' or 'base64'");
  }
  if (!rules.decimals_are_base64.value_or(!may_be_text)) return std::string(json);
  if (type.length == 0) {
    throw SqlError(sqlstate::kInvalidText,
                   "with no schema, a decimal in base64 needs a NUMERIC(p, s) with the source's scale");
  }
  return decimal_of(json, type.scale);
}

int64_t nanos_per_tick(int64_t ticks, std::string_view name, Type type, const DebeziumRules& rules) {
  if (!name.empty()) return name.starts_with("Nano") ? 1 : name.starts_with("Micro") ? 1000 : 1'000'000;
  if (rules.nanos_per_tick) return *rules.nanos_per_tick;
  constexpr int64_t kMillisToYear10000 = 253'402'300'800'000;
  if (type.is_timestamp() && ticks / kMillisToYear10000 != 0)
    return ticks / kMillisToYear10000 / 1000 != 0 ? 1 : 1000;
  throw SqlError(sqlstate::kInvalidDatetime,
                 "with no schema its unit is unknown; set timestamp_format to 'epoch_ms' or 'epoch_us'");
}

std::string number_value(std::string_view json, std::string_view name, Type type,
                         const DebeziumRules& rules) {
  if (type.is_number()) return std::string(json);
  if (name == "Date" || (name.empty() && type.id == TypeId::Date))
    return as_json({TypeId::Date, checked_date(integer_of(json))});
  const bool is_instant = name.empty() ? type.is_timestamp() : name.ends_with("Timestamp");
  const bool is_span =
      name.empty() ? type.id == TypeId::Interval : name.ends_with("Time") || name.ends_with("Duration");
  if (!is_instant && !is_span) return std::string(json);

  const int64_t ticks = integer_of(json);
  const int64_t nanos = nanos_per_tick(ticks, name, type, rules);
  const Int128 micros = nanos == 1 ? floor_div(ticks, 1000) : Int128{ticks} * (nanos / 1000);
  if (is_span) return as_json({TypeId::Interval, checked_interval(0, 0, micros)});
  return as_json({type.is_timestamp() ? type : TypeId::Timestamp, checked_timestamp(micros)});
}

std::string string_value(std::string_view json, const FieldSchema* schema, Type type,
                         const DebeziumRules& rules) {
  if (schema && schema->name == "Decimal") return decimal_of(json, schema->scale);
  if (!schema && type.id == TypeId::Numeric) return undeclared_decimal(json, type, rules);
  if (type.id == TypeId::Bytea) {
    if (schema && schema->type != "bytes")
      throw SqlError(sqlstate::kInvalidText, "it is not bytes; set Debezium's binary.handling.mode to bytes");
    return as_json({TypeId::Bytea, bytes_of(json)});
  }
  if (type.id == TypeId::Jsonb && (!schema || schema->name == "Json")) return parse_jsonb(json_unquote(json));
  return std::string(json);
}

}  // namespace

std::string debezium_value(std::string_view json, const FieldSchema* schema, Type type,
                           const DebeziumRules& rules) {
  const JsonKind kind = json_kind(json);
  if (kind == JsonKind::Number) return number_value(json, schema ? schema->name : "", type, rules);
  if (kind == JsonKind::String) return string_value(json, schema, type, rules);
  if (kind == JsonKind::Object && (schema ? schema->name == "VariableScaleDecimal" : type.is_number())) {
    const auto scale = json_member(json, "scale");
    const auto value = json_member(json, "value");
    if (scale && value) return decimal_of(*value, integer_of(*scale));
  }
  return std::string(json);
}

}  // namespace weir
