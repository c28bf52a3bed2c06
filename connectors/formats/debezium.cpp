#include "connectors/formats/debezium.h"

#include <algorithm>

#include "common/base64.h"
#include "common/json_object.h"
#include "common/text_form.h"
#include "connectors/formats/names.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

// It stands for a large value that an update has left as it was.
constexpr std::string_view kUnavailable = "__debezium_unavailable_value";

// Empty if there is none of that kind.
std::string_view member(std::string_view object, std::string_view key, JsonKind kind = JsonKind::Object) {
  const std::optional<std::string_view> found = object.empty() ? std::nullopt : json_member(object, key);
  return found && json_kind(*found) == kind ? *found : std::string_view();
}

std::string text_member(std::string_view object, std::string_view key) {
  const std::string_view found = member(object, key, JsonKind::String);
  return found.empty() ? "" : json_unquote(found);
}

std::vector<std::string_view> fields_of(std::string_view schema) {
  std::vector<std::string_view> fields;
  const std::string_view list = member(schema, "fields", JsonKind::Array);
  if (list.empty()) return fields;
  JsonParts parts(list);
  while (const std::optional<std::string_view> field = parts.next()) fields.push_back(*field);
  return fields;
}

std::string_view payload_of(std::string_view message) {
  return json_member(message, "payload").value_or(message);
}

bool is_unavailable(std::string_view json) {
  static const std::string as_text = json_string(kUnavailable);
  static const std::string as_bytes = json_string(to_base64(kUnavailable));
  return json == as_text || json == as_bytes;
}

}  // namespace

DebeziumRules DebeziumRules::from_options(OptionReader& options) {
  DebeziumRules rules;
  if (const auto unit = options.choice("timestamp_format", {"epoch_ms", "epoch_us", "epoch_ns"}))
    rules.nanos_per_tick = unit == "epoch_ms" ? 1'000'000 : unit == "epoch_us" ? 1000 : 1;
  if (const auto form = options.choice("decimal_format", {"base64", "text"}))
    rules.decimals_are_base64 = form == "base64";
  return rules;
}

DebeziumReader::DebeziumReader(DebeziumRules rules, std::vector<InputColumn> columns)
    : rules_(rules), columns_(std::move(columns)) {
  for (size_t c = 0; c < columns_.size(); ++c) {
    by_name_.emplace(columns_[c].name, c);
    by_folded_name_.emplace(folded_name(columns_[c].name), c);
  }
}

std::vector<DebeziumReader::Edit> DebeziumReader::read_event(std::string_view text) {
  check_text(text);
  const std::string envelope = parse_jsonb(without_byte_order_mark(text));
  const std::string_view event = payload_of(envelope);
  const std::string op = text_member(event, "op");
  // A tombstone in a file, and a note that the database's user has put in its log.
  if (json_kind(event) == JsonKind::Null || op == "m") return {};
  if (op == "t") return {{TableEdit::Clear, "{}"}};
  if (op != "c" && op != "r" && op != "u" && op != "d") {
    throw SqlError(sqlstate::kInvalidText, R"(not a Debezium event: "op" is none of c, r, u, d and t)")
        .with_hint("Flattened events, as ExtractNewRecordState makes them, are read by format = 'json'.");
  }
  if (const char* needed = op == "d" ? "before" : "after"; member(event, needed).empty())
    throw SqlError(sqlstate::kInvalidText, R"(the event has "op": "{}", but no "{}")", op, needed);
  const RowSchema& schema = schema_of(envelope, false);
  const Row before = row_of(member(event, "before"));
  if (op == "d") return {{TableEdit::Delete, convert(before, schema, true)}};

  Row after = row_of(member(event, "after"));
  for (size_t c = 0; c < after.size(); ++c) {
    if (is_unavailable(after[c].json) && !before[c].json.empty()) after[c] = before[c];
  }
  std::vector<Edit> edits;
  if (has_key(before)) {
    std::string old_key = convert(before, schema, true);
    if (old_key != convert(after, schema, true)) edits.push_back({TableEdit::Delete, std::move(old_key)});
  }
  edits.push_back({TableEdit::Put, convert(after, schema, false)});
  return edits;
}

std::optional<std::string> DebeziumReader::read_key(std::string_view text) {
  if (!trim_space(text).starts_with('{')) return std::nullopt;
  check_text(text);
  const std::string envelope = parse_jsonb(text);
  const std::string_view payload = member(envelope, "payload");
  const Row key = row_of(payload.empty() ? envelope : payload);
  return has_key(key) ? std::optional(convert(key, schema_of(envelope, true), true)) : std::nullopt;
}

const DebeziumReader::RowSchema& DebeziumReader::schema_of(std::string_view envelope, bool is_key) {
  const std::string_view text = member(envelope, "schema");
  if (text == last_schema_text_) return last_schema_;
  std::string_view row = is_key ? text : std::string_view();
  for (const std::string_view field : fields_of(text)) {
    const std::string name = text_member(field, "field");
    if (!is_key && (name == "after" || name == "before") && !fields_of(field).empty()) row = field;
  }
  RowSchema schema;
  for (const std::string_view field : fields_of(row)) {
    const std::string name = text_member(field, "name");
    const std::string scale = text_member(member(field, "parameters"), "scale");
    schema[text_member(field, "field")] = {
        text_member(field, "type"), name.substr(name.rfind('.') + 1),
        scale.empty() ? 0 : parse_value(scale, TypeId::SmallInt, {}).as<int64_t>()};
  }
  last_schema_text_ = text;
  return last_schema_ = std::move(schema);
}

DebeziumReader::Row DebeziumReader::row_of(std::string_view object) const {
  Row row(columns_.size());
  if (object.empty()) return row;
  JsonParts parts(object);
  while (const std::optional<std::string_view> key = parts.next()) {
    const std::string_view json = *parts.next();
    Cell cell{json_unquote(*key), json_kind(json) == JsonKind::Null ? std::string_view() : json};
    if (const auto exact = by_name_.find(cell.name); exact != by_name_.end()) {
      row[exact->second] = std::move(cell);
    } else if (const auto alike = by_folded_name_.find(folded_name(cell.name));
               alike != by_folded_name_.end() && row[alike->second].name.empty()) {
      row[alike->second] = std::move(cell);
    }
  }
  return row;
}

bool DebeziumReader::has_key(const Row& row) const {
  for (size_t c = 0; c < columns_.size(); ++c) {
    if (columns_[c].is_key && row[c].json.empty()) return false;
  }
  return true;
}

std::string DebeziumReader::convert(const Row& row, const RowSchema& schema, bool only_key) const {
  JsonObject converted;
  for (size_t c = 0; c < columns_.size(); ++c) {
    const auto& [name, json] = row[c];
    if (json.empty() || (only_key && !columns_[c].is_key)) continue;
    try {
      if (is_unavailable(json)) {
        throw SqlError(sqlstate::kInvalidText,
                       "the event leaves out this unchanged value; give the table REPLICA IDENTITY FULL");
      }
      const auto field = schema.find(name);
      converted.add(columns_[c].name, debezium_value(json, field == schema.end() ? nullptr : &field->second,
                                                     columns_[c].type, rules_));
    } catch (SqlError& error) {
      throw value_error(std::move(error), columns_[c], json);
    }
  }
  return converted.finish();
}

}  // namespace weir
