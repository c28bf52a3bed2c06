#include "connectors/formats/debezium.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "common/encoding/text_form.h"
#include "common/types/json_object.h"
#include "connectors/formats/names.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

// An object's member, or an empty view if it has none of that kind.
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

DebeziumSchema read_field_schema(std::string_view field) {
  const std::string name = text_member(field, "name");
  const auto parameter = [&](std::string_view key, TypeId type) {
    const std::string text = text_member(member(field, "parameters"), key);
    return text.empty() ? 0 : parse_value(text, type, {}).as<int64_t>();
  };
  const std::string_view items = member(field, "items");
  return {text_member(field, "type"), name.substr(name.rfind('.') + 1), parameter("scale", TypeId::SmallInt),
          parameter(name.ends_with(".Bits") ? "length" : "connect.decimal.precision", TypeId::BigInt),
          items.empty() ? nullptr : std::make_shared<const DebeziumSchema>(read_field_schema(items))};
}

const DebeziumSchema& field_schema(const std::map<std::string, DebeziumSchema>& row,
                                   const std::string& name) {
  static const DebeziumSchema unknown;
  const auto found = row.find(name);
  return found == row.end() ? unknown : found->second;
}

std::string_view event_payload(std::string_view message) {
  return json_member(message, "payload").value_or(message);
}

// A key with no schema may have a column that is called payload.
std::string_view key_payload(std::string_view key) {
  const std::optional<std::string_view> payload = json_member(key, "payload");
  return payload && (json_member(key, "schema") || json_kind(*payload) == JsonKind::Object) ? *payload : key;
}

// A message's key as JSON. One that is not JSON becomes a string, and one that is not text becomes null.
std::string key_as_json(std::string_view key) {
  if (!key.data() || !is_text(key)) return "null";
  try {
    return std::string(key_payload(parse_jsonb(key)));
  } catch (const SqlError&) {
    return json_string(key);
  }
}

// The fields of a key that is a JSON object, or Struct{a=1,b=2} as Kafka Connect's StringConverter writes it.
std::vector<std::string> key_field_names(std::string_view json) {
  constexpr std::string_view kStruct = "\"Struct{";
  std::vector<std::string> names;
  if (json_kind(json) == JsonKind::Object) {
    for (JsonParts parts(json); const std::optional<std::string_view> name = parts.next(); parts.next())
      names.push_back(json_unquote(*name));
  } else if (json.starts_with(kStruct)) {
    for (const auto part : std::views::split(json.substr(kStruct.size()), ',')) {
      const std::string_view field(part.begin(), part.end());
      if (const size_t sign = field.find('='); sign != std::string_view::npos)
        names.emplace_back(field.substr(0, sign));
    }
  }
  return names;
}

// What Debezium puts in `before` for a NOT NULL column that PostgreSQL has not logged.
bool is_filler(std::string_view json) {
  return json == "0" || json == "0.0" || json == "\"\"" || json == "false" || json == "\"AA==\"" ||
         json.starts_with("\"1970-01-01");
}

// Whether a value, which need not be readable, may be one that PostgreSQL stores outside its row.
bool may_be_large(std::string_view json, Type type) {
  constexpr size_t kLongestSmallJson = 21;
  if (json.empty()) return false;
  if (type.is_array()) return json != "[]";
  if (type.is_number() && json_kind(json) == JsonKind::Object) json = member(json, "value", JsonKind::String);
  return (type.is_number() || type.layout() == Layout::Text) && json.size() > kLongestSmallJson;
}

}  // namespace

DebeziumReader::DebeziumReader(DebeziumRules rules, std::vector<InputColumn> columns, TimeZone zone)
    : rules_(std::move(rules)), columns_(std::move(columns)), zone_(std::move(zone)) {
  rules_.formats.resize(columns_.size());
  for (size_t c = 0; c < columns_.size(); ++c) {
    by_name_.emplace(columns_[c].name, c);
    by_folded_name_.emplace(folded_name(columns_[c].name), c);
    if (columns_[c].is_key) key_.push_back(c);
  }
}

void DebeziumReader::add_event(const Event& event) {
  check_text(event.value);
  const std::string envelope = parse_jsonb(without_byte_order_mark(event.value));
  const std::string_view payload = event_payload(envelope);
  const std::string op = text_member(payload, "op");
  // A tombstone in a file, and a note that the database's user has put in its log.
  if (json_kind(payload) == JsonKind::Null || op == "m") return;
  if (op == "c" || op == "r" || op == "u" || op == "d") return add_change(event, envelope, op);
  if (op != "t") {
    throw SqlError(sqlstate::kInvalidText, R"(not a Debezium event: "op" is none of c, r, u, d and t)")
        .with_hint("Flattened events, as ExtractNewRecordState makes them, are read by format = 'json'.");
  }
  if (event.is_partitioned) {
    throw SqlError(sqlstate::kInvalidTableDefinition,
                   "a truncate cannot be put in order with the events of other partitions; have Debezium "
                   "write this table to a topic with one partition");
  }
  add(event, TableEdit::Clear, convert(Row(columns_.size()), {}, true));
}

void DebeziumReader::add_change(const Event& event, std::string_view envelope, std::string_view op) {
  const std::string_view payload = event_payload(envelope);
  if (const char* needed = op == "d" ? "before" : "after"; member(payload, needed).empty())
    throw SqlError(sqlstate::kInvalidText, R"(the event has "op": "{}", but no "{}")", op, needed);
  const RowSchema& schema = schema_of(envelope, false);
  const Row before = row_of(member(payload, "before"));
  Row after = row_of(member(payload, "after"));
  const MessageKey key = examine_key(event.key, op == "d" ? before : after);
  if (event.is_partitioned && !key.is_within_table_key) {
    throw SqlError(
        sqlstate::kInvalidTableDefinition,
        "the message's key is not the table's primary key, so one row's events may be out of "
        "order in several partitions; give the table the source's key, or the topic one partition");
  }

  // Debezium sends a change of key as a delete and a create, both with the update's place in the log.
  const std::string_view source = member(payload, "source");
  const std::string lsn(member(source, "lsn", JsonKind::Number));
  TableEdit removal(TableEdit::Delete);
  removal.change = lsn;
  if (op == "d") return add_delete(event, before, schema, key, std::move(removal));

  TableEdit put(TableEdit::Put);
  const bool has_before = has_key(before);
  const bool may_be_partial = !has_before && text_member(source, "connector") == "postgresql";
  for (size_t c = 0; c < columns_.size(); ++c) {
    auto& [name, json] = after[c];
    if (name.empty() || columns_[c].is_key) continue;
    if (is_toast_placeholder(json)) {
      put.unchanged.push_back(columns_[c].name);
      json = {};
    } else if (json.empty() && may_be_partial && op != "r" &&
               may_lack_toast_placeholder(field_schema(schema, name), columns_[c].type, rules_.formats[c])) {
      put.null_or_unchanged.push_back(columns_[c].name);
    }
  }
  std::vector<Value> values =
      may_be_partial ? convert_or_delete(event, after, schema) : convert(after, schema, false);
  // With no old key to go by, an update that finds no row may have changed a key that is not the source's.
  const bool may_have_other_key = key.has_names
                                      ? !key.missing.empty()
                                      : may_be_partial && !key.is_within_table_key && !rules_.has_source_key;
  put.needs_row = op == "u" && !has_before && may_have_other_key;
  if ((op == "u" || event.has_old_key) && !put.null_or_unchanged.empty()) put.needs_row = true;
  if (op == "c") put.change = lsn;
  if (has_before && std::ranges::any_of(key_, [&](size_t c) { return before[c].json != after[c].json; })) {
    put.change = removal.change = "update " + lsn;
    add(event, std::move(removal), convert(before, schema, true));
  }
  add(event, std::move(put), std::move(values));
}

// The table's row must show which of its values may be left out, and must not lend outdated ones.
std::vector<Value> DebeziumReader::convert_or_delete(const Event& event, const Row& row,
                                                     const RowSchema& schema) {
  try {
    std::vector<Value> values = convert(row, schema, false);
    for (size_t c = 0; c < columns_.size(); ++c) {
      const auto& [name, json] = row[c];
      if (json.empty() || columns_[c].is_key ||
          !is_toastable_decimal(json, field_schema(schema, name), columns_[c].type, rules_.formats[c]) ||
          may_be_toasted(values[c]))
        continue;
      throw value_error(
          SqlError(sqlstate::kOutOfRange,
                   "it is so long that later events may leave it out, so it must not be rounded; "
                   "declare the column NUMERIC, or set decimal.handling.mode = string in Debezium"),
          columns_[c], json_text(json));
    }
    return values;
  } catch (const SqlError& error) {
    bool has_large = false;
    for (size_t c = 0; c < columns_.size(); ++c)
      has_large |= !columns_[c].is_key && may_be_large(row[c].json, columns_[c].type);
    if (error.code != sqlstate::kInvalidTableDefinition && has_key(row) && has_large)
      add(event, TableEdit::Delete, convert(row, schema, true));
    throw;
  }
}

void DebeziumReader::add_delete(const Event& event, const Row& before, const RowSchema& schema,
                                const MessageKey& key, TableEdit edit) {
  edit.needs_row = !key.missing.empty() && (key.has_names || !rules_.has_source_key) &&
                   std::ranges::all_of(key.missing, [&](size_t c) { return is_filler(before[c].json); });
  if (edit.needs_row && key.has_names) {
    throw SqlError(sqlstate::kInvalidText,
                   "the event has no old value for column {}, which is not in the source's key; give the "
                   "source table REPLICA IDENTITY FULL",
                   quote_name(columns_[key.missing[0]].name));
  }
  add(event, std::move(edit), convert(before, schema, true));
}

// If its key does not say which row to delete, the event before it has.
void DebeziumReader::add_tombstone(const Event& event) {
  if (!trim_space(event.key).starts_with('{')) return;
  check_text(event.key);
  const std::string envelope = parse_jsonb(event.key);
  const std::string_view payload = key_payload(envelope);
  if (json_kind(payload) != JsonKind::Object) return;
  if (const Row key = row_of(payload); has_key(key))
    add(event, TableEdit::Delete, convert(key, schema_of(envelope, true), true));
}

void DebeziumReader::add(const Event& event, TableEdit edit, std::vector<Value> values) {
  rows_.push_back(std::move(values));
  added_.lines.push_back(event.line);
  added_.edits.push_back(std::move(edit));
}

Decoded DebeziumReader::take() {
  std::vector<Type> types;
  for (const InputColumn& column : columns_) types.push_back(column.type);
  added_.rows = Rows::from_values(types, std::exchange(rows_, {}));
  return std::exchange(added_, {});
}

std::string DebeziumReader::read_record(std::string_view envelope) {
  const RowSchema& schema = schema_of(envelope, true);
  const Row row = row_of(member(envelope, "payload"));
  JsonObject record;
  for (size_t c = 0; c < columns_.size(); ++c) {
    if (row[c].name.empty()) continue;
    const DebeziumSchema& field = field_schema(schema, row[c].name);
    const DebeziumSchema& scalar = field.items ? *field.items : field;
    std::string json;
    if (row[c].json.empty()) {
      json = "null";
    } else if (scalar.name.empty() && scalar.type != "bytes") {
      json = row[c].json;
    } else {
      format_as_jsonb(Column::repeated(convert(row[c], schema, c), 1), 0, TimeZone(), json);
    }
    record.add(columns_[c].name, json);
  }
  return record.finish();
}

DebeziumReader::MessageKey DebeziumReader::examine_key(std::string_view text, const Row& row) const {
  const std::string json = key_as_json(text);
  const std::vector<std::string> names = key_field_names(json);
  MessageKey key{.is_within_table_key = true, .has_names = !names.empty(), .missing = key_};
  for (const std::string& name : names) {
    const std::optional<size_t> column = column_named(name);
    if (!column || std::erase(key.missing, *column) == 0) key.is_within_table_key = false;
  }
  if (!key.has_names) {
    const auto is_same = [&](size_t c) {
      return !row[c].json.empty() && json_text(row[c].json) == json_text(json);
    };
    key.is_within_table_key = json != "null" && std::ranges::any_of(key_, is_same);
  }
  return key;
}

const DebeziumReader::RowSchema& DebeziumReader::schema_of(std::string_view envelope, bool is_flat) {
  const std::string_view text = member(envelope, "schema");
  if (text == last_schema_text_) return last_schema_;
  std::string_view row = is_flat ? text : std::string_view();
  for (const std::string_view field : fields_of(text)) {
    const std::string name = text_member(field, "field");
    if (!is_flat && (name == "after" || name == "before") && !fields_of(field).empty()) row = field;
  }
  RowSchema schema;
  for (const std::string_view field : fields_of(row))
    schema[text_member(field, "field")] = read_field_schema(field);
  last_schema_text_ = text;
  return last_schema_ = std::move(schema);
}

std::optional<size_t> DebeziumReader::column_named(const std::string& name) const {
  if (const auto exact = by_name_.find(name); exact != by_name_.end()) return exact->second;
  const auto alike = by_folded_name_.find(folded_name(name));
  return alike == by_folded_name_.end() ? std::nullopt : std::optional(alike->second);
}

DebeziumReader::Row DebeziumReader::row_of(std::string_view object) const {
  Row row(columns_.size());
  if (object.empty()) return row;
  JsonParts parts(object);
  while (const std::optional<std::string_view> key = parts.next()) {
    const std::string_view json = *parts.next();
    Cell cell{json_unquote(*key), json_kind(json) == JsonKind::Null ? std::string_view() : json};
    const std::optional<size_t> column = column_named(cell.name);
    if (column && (row[*column].name.empty() || cell.name == columns_[*column].name))
      row[*column] = std::move(cell);
  }
  return row;
}

bool DebeziumReader::has_key(const Row& row) const {
  return std::ranges::none_of(key_, [&](size_t c) { return row[c].json.empty(); });
}

std::vector<Value> DebeziumReader::convert(const Row& row, const RowSchema& schema, bool only_key) const {
  std::vector<Value> values;
  for (size_t c = 0; c < columns_.size(); ++c) {
    if (row[c].name.empty() && columns_[c].if_absent) {
      values.push_back(*columns_[c].if_absent);
      continue;
    }
    const bool is_null = row[c].json.empty() || (only_key && !columns_[c].is_key);
    values.push_back(is_null ? Value::null(columns_[c].type) : convert(row[c], schema, c));
  }
  return values;
}

Value DebeziumReader::convert(const Cell& cell, const RowSchema& schema, size_t column) const {
  const auto& [name, json] = cell;
  try {
    if (is_toast_placeholder(json)) {
      throw SqlError(
          sqlstate::kInvalidText,
          "the event leaves out this unchanged value; give the source table REPLICA IDENTITY FULL");
    }
    return debezium_value(json, field_schema(schema, name), columns_[column], rules_.formats[column], zone_);
  } catch (SqlError& error) {
    throw value_error(std::move(error), columns_[column], json_text(json));
  }
}

}  // namespace weir
