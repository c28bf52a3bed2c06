#include "server/http/routes/json.h"

#include <charconv>

#include "common/types/json_object.h"
#include "connectors/formats/column_parser.h"
#include "connectors/formats/json_encoder.h"
#include "connectors/formats/record.h"

namespace weir::http {

SqlError bad_request(std::string_view why) {
  return SqlError(sqlstate::kInvalidParameter, "invalid request: {}", why)
      .with_hint("/v1/openapi.json says what each route takes.");
}

std::string parse_request(std::string_view bytes) {
  check_text(bytes);
  std::string request = parse_jsonb(bytes);
  if (json_kind(request) != JsonKind::Object) throw bad_request("it is not a JSON object");
  return request;
}

std::optional<std::string> text_member(std::string_view request, std::string_view key) {
  const std::string_view member = json_member(request, key).value_or("null");
  if (member == "null") return std::nullopt;
  if (json_kind(member) != JsonKind::String)
    throw bad_request(fmt::format(R"(its "{}" is not a string)", key));
  return json_unquote(member);
}

std::optional<uint64_t> count_member(std::string_view request, std::string_view key) {
  const std::string_view member = json_member(request, key).value_or("null");
  if (member == "null") return std::nullopt;
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(member.begin(), member.end(), count);
  if (error != std::errc() || end != member.end())
    throw bad_request(fmt::format(R"(its "{}" is not a whole number from 0 up)", key));
  return count;
}

std::string sql_of(std::string_view request) {
  if (std::optional<std::string> sql = text_member(request, "sql")) return std::move(*sql);
  throw bad_request(R"(it has no "sql")").with_hint(R"(Send {"sql": "SELECT $1 + 1", "params": [41]}.)");
}

Value parameter_of(std::string_view json, Type type, const TimeZone& zone) {
  const JsonKind kind = json_kind(json);
  if (kind == JsonKind::Null) return Value::null(type);
  Column value(type, 1);
  parse_from_outside(
      kind == JsonKind::String && type.id != TypeId::Jsonb ? json_unquote(json) : std::string(json), zone,
      value, 0);
  return value.get(0);
}

std::string columns_json(const Schema& columns) {
  const auto describe = [](const Field& field) {
    return JsonObject().add("name", json_string(field.name)).text("type", field.type.name()).finish();
  };
  return columns.empty() ? "[]" : json_array(columns, describe);
}

void append_row(const Rows& rows, size_t row, const TimeZone& zone, std::string& out) {
  out += out.empty() ? "[" : ",[";
  for (size_t c = 0; c < rows.columns.size(); ++c) {
    if (c > 0) out += ',';
    append_json_value(*rows.columns[c], row, zone, out);
  }
  out += ']';
}

SqlError copy_is_not_offered() {
  return SqlError(sqlstate::kNotSupported, "COPY cannot use STDIN or STDOUT here")
      .with_hint("Use POST /v1/streams/NAME, or SELECT.");
}

}  // namespace weir::http
