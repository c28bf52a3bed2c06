#include "connectors/formats/connect_envelopes.h"

#include <algorithm>

#include "common/strings.h"
#include "common/types/jsonb.h"
#include "connectors/formats/names.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

// It is asked of every message, so it looks only at the start of most.
bool may_be_envelope(std::string_view text) {
  const std::string_view first_key = text.substr(std::min(text.find('"'), text.size()));
  if (first_key.starts_with(R"("schema")")) return text.find(R"("payload")") != std::string_view::npos;
  return first_key.starts_with(R"("payload")") && text.find(R"("schema")") != std::string_view::npos;
}

// Returns the text as canonical JSON, if it is an envelope.
std::optional<std::string> as_envelope(std::string_view text) {
  if (!may_be_envelope(text) || !is_text(text)) return std::nullopt;
  std::string json;
  try {
    json = parse_jsonb(text);
  } catch (const SqlError&) {
    return std::nullopt;  // the row's decoder says what is wrong with it
  }
  const std::optional<std::string_view> schema = json_member(json, "schema");
  if (!schema || !json_member(json, "payload")) return std::nullopt;
  size_t keys_and_values = 0;
  for (JsonParts parts(json); parts.next();) ++keys_and_values;
  const bool has_schema = json_kind(*schema) == JsonKind::Null || json_member(*schema, "type");
  return keys_and_values == 4 && has_schema ? std::optional(std::move(json)) : std::nullopt;
}

// A timestamp_format or date_format says how to read its columns as they come.
std::vector<InputColumn> columns_read_by_schema(const InputFormat& format) {
  std::vector<InputColumn> columns = format.columns();
  const ValueRules& rules = format.rules();
  std::erase_if(columns, [&](const InputColumn& column) {
    if (column.type.id == TypeId::Date) return rules.date_format.has_value();
    return column.type.is_timestamp() && rules.timestamp_format.has_value();
  });
  return columns;
}

}  // namespace

ConnectEnvelopes::ConnectEnvelopes(const InputFormat& format)
    : wants_envelopes_(std::ranges::all_of(format.columns(),
                                           [](const InputColumn& column) {
                                             const std::string name = folded_name(column.name);
                                             return name == "schema" || name == "payload";
                                           })),
      reader_({}, columns_read_by_schema(format), format.zone()) {}

std::optional<std::string> ConnectEnvelopes::payload_of(std::string_view text) {
  const std::optional<std::string> envelope = wants_envelopes_ ? std::nullopt : as_envelope(text);
  if (!envelope) return std::nullopt;
  std::string payload(*json_member(*envelope, "payload"));
  if (json_kind(payload) != JsonKind::Object) return payload;
  // Of two members with one key, the later one fills the column.
  if (const std::string decoded = reader_.read_record(*envelope); decoded != "{}") {
    payload.back() = ',';
    payload += std::string_view(decoded).substr(1);
  }
  return payload;
}

}  // namespace weir
