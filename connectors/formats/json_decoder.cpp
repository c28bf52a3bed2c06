#include "connectors/formats/json_decoder.h"

#include <simdjson.h>

#include <algorithm>
#include <map>

#include "common/strings.h"
#include "connectors/formats/line_decoder.h"

namespace weir {
namespace {

static_assert(kPaddingBytes >= simdjson::SIMDJSON_PADDING);

namespace json = simdjson::ondemand;

// simdjson checks only the values that it is asked for, so this asks for all.
void check_value(json::value value, size_t depth) {
  if (depth > limits::kNesting) {
    throw SqlError(sqlstate::kTooComplex, "JSON is nested deeper than the limit of {}", limits::kNesting);
  }
  switch (value.type()) {
    case json::json_type::object:
      for (json::field field : value.get_object()) {
        field.unescaped_key().value();
        check_value(field.value(), depth + 1);
      }
      break;
    case json::json_type::array:
      for (json::value element : value.get_array()) check_value(element, depth + 1);
      break;
    case json::json_type::string: value.get_string().value(); break;
    case json::json_type::number: value.get_double().value(); break;
    case json::json_type::boolean: value.get_bool().value(); break;
    case json::json_type::null:
      if (!value.is_null().value()) throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
  }
}

// Finds each needed column's text, line by line, and then converts it as CSV's would be.
class JsonDecoder final : public LineDecoder {
 public:
  JsonDecoder(const ValueRules& rules, const std::vector<InputColumn>& columns, const TimeZone& zone)
      : LineDecoder({}, 0) {
    for (const InputColumn& column : columns) {
      by_name_.emplace(column.name, slots_.size());
      by_lower_name_.emplace(ascii_lower(column.name), slots_.size());
      slots_.push_back({.parser = ColumnParser(column, rules, zone)});
    }
  }

  std::optional<Decoded> next(size_t max_rows) override {
    while (true) {
      std::vector<Record>& records = next_records(max_rows);
      if (records.empty()) return std::nullopt;
      std::erase_if(records, [](const Record& record) { return trim_space(record.raw).empty(); });
      if (!records.empty()) return decode(records);
    }
  }

  std::vector<Notice> notices() const override {
    std::vector<std::string> keys;
    for (const Key& key : keys_) keys.push_back(key.name);
    std::vector<Notice> notices;
    for (const Slot& slot : slots_) {
      const InputColumn& column = slot.parser.column();
      if (keys.empty() || !column.needed || slot.was_named) continue;
      notices.push_back(Notice(sqlstate::kNotice, "no line has a key for column {}, so it is always NULL",
                               quote_name(column.name))
                            .with_hint(suggest(column.name, keys)));
    }
    return notices;
  }

 private:
  struct Slot {
    ColumnParser parser;
    std::vector<FieldText> fields;
    uint64_t exact_line = 0;  // the last on which a key named it exactly
    bool was_named = false;
  };

  struct Key {
    std::string name;
    Slot* slot = nullptr;
    bool is_exact = false;
  };

  Decoded decode(std::span<Record> records) {
    RowErrors errors;
    Column holder(TypeId::Text, 0);
    check_encoding(records, errors);
    for (Slot& slot : slots_) slot.fields.assign(slot.parser.column().needed ? records.size() : 0, {});
    for (RowIndex row = 0; row < records.size(); ++row) {
      try {
        if (records[row].fields != 0) read_object(records[row], row, holder);
      } catch (const simdjson::simdjson_error&) {
        errors.push_back({row, malformed(records[row].raw)});
      } catch (const SqlError& error) {
        errors.push_back({row, error});
      }
    }
    std::vector<ColumnPtr> columns;
    for (const Slot& slot : slots_) {
      if (slot.parser.column().needed)
        columns.push_back(parse_column(slot.parser, slot.fields, holder, errors));
    }
    return assemble(records, std::move(columns), std::move(errors));
  }

  static SqlError malformed(std::string_view line) {
    return SqlError(sqlstate::kInvalidText, "not a whole, valid JSON object: {}", printable(line, 100))
        .with_hint(
            "Each line must hold one object. jq -c '.[]' makes that of an array, and jq -c . of indented "
            "objects.");
  }

  void read_object(const Record& record, RowIndex row, Column& holder) {
    const std::string_view line = record.raw;
    json::document document = parser_.iterate(line.data(), line.size(), line.size() + kPaddingBytes);
    size_t position = 0;
    for (json::field field : document.get_object()) {
      const Key& key = find_key(field.unescaped_key(), position++);
      Slot* slot = key.slot;
      if (!slot || (!key.is_exact && slot->exact_line == record.line)) {
        check_value(field.value(), 1);
        continue;
      }
      if (key.is_exact) slot->exact_line = record.line;
      slot->fields[row] = read_value(field.value(), slot->parser.column(), holder);
    }
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) throw malformed(line);
  }

  // Lines mostly have the same keys in the same order, so the last one at each position is remembered.
  const Key& find_key(std::string_view name, size_t position) {
    position = std::min(position, limits::kColumns);
    if (position < keys_.size() && keys_[position].name == name) return keys_[position];
    if (position == keys_.size()) keys_.emplace_back();
    Key& key = keys_[position] = {.name = std::string(name)};
    if (const auto exact = by_name_.find(key.name); exact != by_name_.end()) {
      key.slot = &slots_[exact->second];
      key.is_exact = true;
    } else if (const auto alike = by_lower_name_.find(ascii_lower(name)); alike != by_lower_name_.end()) {
      key.slot = &slots_[alike->second];
    }
    if (key.slot) key.slot->was_named = true;
    if (key.slot && !key.slot->parser.column().needed) key.slot = nullptr;
    return key;
  }

  // A string gives its content, except to JSONB. Any other value gives its JSON, so numbers stay exact.
  static FieldText read_value(json::value value, const InputColumn& column, Column& holder) {
    const std::string_view token = trim_space(value.raw_json_token());
    const json::json_type type = value.type();
    if (type == json::json_type::string && column.type.id != TypeId::Jsonb) {
      const std::string_view content = value.get_string();
      const bool has_escapes = content.size() + 2 != token.size();
      if (!has_escapes) return token.substr(1, content.size());
      if (content.find('\0') != std::string_view::npos) {
        throw value_error({sqlstate::kUntranslatableCharacter, "\\u0000 cannot be converted to text"}, column,
                          content);
      }
      return hold_field(content, holder);
    }
    check_value(value, 1);
    if (type == json::json_type::null) return {};
    if (type != json::json_type::object && type != json::json_type::array) return token;
    return trim_space({token.data(), value.current_location().value()});
  }

  json::parser parser_;
  std::vector<Slot> slots_;
  std::map<std::string, size_t> by_name_;
  std::map<std::string, size_t> by_lower_name_;
  std::vector<Key> keys_;
};

}  // namespace

std::unique_ptr<Decoder> json_decoder(const ValueRules& rules, const std::vector<InputColumn>& columns,
                                      const TimeZone& zone) {
  return std::make_unique<JsonDecoder>(rules, columns, zone);
}

}  // namespace weir
