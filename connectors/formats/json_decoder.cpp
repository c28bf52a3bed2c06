#include "connectors/formats/json_decoder.h"

#include <simdjson.h>

#include <algorithm>
#include <deque>
#include <map>

#include "common/strings.h"
#include "connectors/formats/line_decoder.h"
#include "connectors/formats/names.h"
#include "connectors/formats/plain_json.h"

namespace weir {
namespace {

static_assert(kPaddingBytes >= simdjson::SIMDJSON_PADDING);

namespace json = simdjson::ondemand;

SqlError bad_line(std::string_view line, std::string_view cause, size_t offset = 0) {
  return {sqlstate::kInvalidText, "not a whole, valid JSON object: {}: {}", cause, excerpt(line, offset)};
}

// The line's two ends tell most about a file of another shape. If they are right, `cause` is given.
SqlError malformed(std::string_view line, std::string_view cause, size_t offset) {
  constexpr const char* kArrayHint = "Each line must hold one object. jq -c '.[]' makes that of an array.";
  if (line.starts_with('[')) return bad_line(line, "it starts an array").with_hint(kArrayHint);
  if (!line.starts_with('{')) return bad_line(line, "it does not start with {");
  if (line.ends_with("},")) return bad_line(line, "a comma ends it", line.size() - 1).with_hint(kArrayHint);
  if (line.ends_with('}')) return bad_line(line, cause, offset);
  return bad_line(line, "it does not end with }", line.size() - 1)
      .with_hint("If it is not cut off but goes on in the next line, jq -c . puts each object on one.");
}

SqlError malformed_here(std::string_view line, json::document& document) {
  const char* place = nullptr;
  const bool is_inside = document.current_location().get(place) == simdjson::SUCCESS;
  const size_t offset = is_inside ? std::min<size_t>(place - line.data(), line.size()) : line.size();
  const std::string cause =
      fmt::format("a mistake near character {}", utf8_length(line.substr(0, offset)) + 1);
  return malformed(line, cause, offset);
}

// NaN and the infinities are not JSON, but Python writes them.
bool is_non_finite(std::string_view token) {
  if (!token.starts_with('N') && !token.starts_with('I') && !token.starts_with("-I")) return false;
  token = trim_space(token);
  return token == "NaN" || token == "Infinity" || token == "-Infinity";
}

// simdjson checks only the values that it is asked for, so this asks for all.
void check_value(json::value value, size_t depth) {
  if (depth > limits::kNesting) {
    throw SqlError(sqlstate::kTooComplex, "JSON is nested deeper than the limit of {}", limits::kNesting);
  }
  if (is_non_finite(value.raw_json_token())) return;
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
      : LineDecoder({}, 0), is_endless_(rules.is_endless) {
    for (const InputColumn& column : columns) {
      by_name_.emplace(column.name, slots_.size());
      by_folded_name_.emplace(folded_name(column.name), slots_.size());
      slots_.push_back({.parser = ColumnParser(column, rules, zone)});
    }
  }

  std::optional<Decoded> next(size_t max_rows) override {
    // Rows wait while the whole input may yet be refused, so that none of them takes effect.
    constexpr size_t kMostWaitingRows = 100'000;
    const auto must_wait = [&] {
      return !is_endless_ && is_of_another_shape() && lines_read() < kMostWaitingRows;
    };
    while (ready_.empty() || must_wait()) {
      std::vector<Record>& records = next_records(max_rows);
      if (records.empty()) {
        if (!is_endless_ && finished() && is_of_another_shape()) throw no_line_names_a_column();
        return std::nullopt;
      }
      std::erase_if(records, [](const Record& record) {
        return !record.raw.starts_with('{') && trim_space(record.raw).empty();
      });
      if (!records.empty()) ready_.push_back(decode(records));
    }
    Decoded decoded = std::move(ready_.front());
    ready_.pop_front();
    return decoded;
  }

  std::vector<Notice> notices() const override {
    const std::vector<std::string> keys = key_names();
    std::vector<Notice> notices;
    for (const Slot& slot : slots_) {
      const InputColumn& column = slot.parser.column();
      if (keys.empty() || !column.needed || slot.was_named || column.if_absent) continue;
      notices.push_back(Notice(sqlstate::kNotice, "no line has a key for column {}, so it is always NULL",
                               quote_name(column.name))
                            .with_hint(suggest(column.name, keys)));
    }
    return notices;
  }

  std::unique_ptr<Decoder> fork() const override {
    if (!has_named_a_column() || !ready_.empty()) return nullptr;
    auto fork = std::make_unique<JsonDecoder>(ValueRules(), std::vector<InputColumn>(), TimeZone());
    fork->start_midway();
    fork->by_name_ = by_name_;
    fork->by_folded_name_ = by_folded_name_;
    for (const Slot& slot : slots_)
      fork->slots_.push_back({.parser = slot.parser, .was_named = slot.was_named});
    for (const Key& key : keys_) fork->find_key(key.name, fork->keys_.size());
    return fork;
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
    bool names_column = false;  // needed or not
    bool is_exact = false;
    bool is_plain = false;  // it needs no escapes
  };

  // The text of a field whose key is missing, if that does not mean NULL. It is known by its address.
  static constexpr char kAbsent[] = "";

  std::vector<std::string> key_names() const {
    std::vector<std::string> names;
    for (const Key& key : keys_) names.push_back(key.name);
    return names;
  }

  bool has_named_a_column() const { return std::ranges::any_of(slots_, &Slot::was_named); }

  // Such input would pass for rows of NULLs. Only its end shows that no line is different.
  bool is_of_another_shape() const { return has_read_keys_ && !slots_.empty() && !has_named_a_column(); }

  SqlError no_line_names_a_column() const {
    constexpr size_t kShownBytes = 300;
    const std::string nearest = suggest(slots_[0].parser.column().name, key_names());
    return SqlError(sqlstate::kUndefinedColumn, "no line has a key that names a column")
        .with_detail(fmt::format("Some of its keys are: {}", printable(join(key_names(), ", "), kShownBytes)))
        .with_hint(nearest.empty()
                       ? "Name the columns as the keys are named. A JSONB column takes a nested object."
                       : nearest);
  }

  // Judges the keys of the line that has just been read.
  void check_keys() {
    if (keys_in_line_ == 0) return;
    has_read_keys_ = true;
    if (!is_endless_ || slots_.empty()) return;
    if (std::ranges::none_of(std::span(keys_).first(std::min(keys_in_line_, keys_.size())),
                             &Key::names_column))
      throw no_key_names_a_column();
  }

  ColumnPtr finish_column(Slot& slot, const Column& holder, RowErrors& errors) const {
    const InputColumn& column = slot.parser.column();
    Selection absent;
    for (RowIndex row = 0; column.if_absent && row < slot.fields.size(); ++row) {
      if (slot.fields[row].data() != kAbsent) continue;
      slot.fields[row] = {};
      absent.push_back(row);
    }
    return fill_absent(parse_column(slot.parser, slot.fields, holder, errors), column, absent);
  }

  Decoded decode(std::span<Record> records) {
    RowErrors errors;
    Column holder(TypeId::Text, 0);
    check_encoding(records, errors);
    for (Slot& slot : slots_) {
      const InputColumn& column = slot.parser.column();
      slot.fields.assign(column.needed ? records.size() : 0,
                         column.if_absent ? FieldText(kAbsent) : FieldText());
    }
    for (RowIndex row = 0; row < records.size(); ++row) {
      try {
        if (records[row].fields == 0) continue;
        if (!read_plain(records[row], row)) read_object(records[row], row, holder);
        check_keys();
      } catch (const SqlError& error) {
        errors.push_back({row, error});
      }
    }
    std::vector<ColumnPtr> columns;
    for (Slot& slot : slots_) {
      if (slot.parser.column().needed) columns.push_back(finish_column(slot, holder, errors));
    }
    return assemble(records, std::move(columns), std::move(errors));
  }

  // Reads a plain line that has the keys of the last one. If it gives up, `read_object` writes over what it
  // has done.
  bool read_plain(const Record& record, RowIndex row) {
    PlainJson line(record.raw);
    if (!line.take('{')) return false;
    for (const Key& key : keys_) {
      if (!key.is_plain || !line.take_key(key.name)) return false;
      const std::string_view json = line.take_value();
      if (json.empty()) return false;
      if (Slot* slot = key.slot; slot && (key.is_exact || slot->exact_line != record.line)) {
        if (key.is_exact) slot->exact_line = record.line;
        const bool gives_content = json[0] == '"' && slot->parser.column().type.id != TypeId::Jsonb;
        slot->fields[row] = json[0] == 'n'  ? FieldText()
                            : gives_content ? json.substr(1, json.size() - 2)
                                            : json;
      }
      keys_in_line_ = &key - keys_.data() + 1;
      if (!line.take(',')) return line.take('}') && line.at_end();
    }
    return false;
  }

  void read_object(const Record& record, RowIndex row, Column& holder) {
    const std::string_view line = trim_space(without_byte_order_mark(record.raw));
    json::document document;
    const auto error = parser_.iterate(line.data(), line.size(), line.size() + kPaddingBytes).get(document);
    if (error != simdjson::SUCCESS) {
      throw malformed(line, "a string is not closed, or has a control character that is not escaped", 0);
    }
    try {
      read_fields(document, record, row, holder);
      if (document.current_location().error() == simdjson::OUT_OF_BOUNDS) return;
    } catch (const simdjson::simdjson_error&) {
      throw malformed_here(line, document);
    }
    throw malformed_here(line, document);
  }

  void read_fields(json::document& document, const Record& record, RowIndex row, Column& holder) {
    keys_in_line_ = 0;
    for (json::field field : document.get_object()) {
      const Key& key = find_key(field.unescaped_key(), keys_in_line_++);
      Slot* slot = key.slot;
      if (!slot || (!key.is_exact && slot->exact_line == record.line)) {
        check_value(field.value(), 1);
        continue;
      }
      if (key.is_exact) slot->exact_line = record.line;
      slot->fields[row] = read_value(field.value(), slot->parser.column(), holder);
    }
  }

  // Lines mostly have the same keys in the same order, so the last one at each position is remembered.
  const Key& find_key(std::string_view name, size_t position) {
    position = std::min(position, limits::kColumns);
    if (position < keys_.size() && keys_[position].name == name) return keys_[position];
    if (position == keys_.size()) keys_.emplace_back();
    Key& key = keys_[position] = {.name = std::string(name),
                                  .is_plain = std::ranges::all_of(name, PlainJson::needs_no_escape)};
    if (const auto exact = by_name_.find(key.name); exact != by_name_.end()) {
      key.slot = &slots_[exact->second];
      key.is_exact = true;
    } else if (const auto alike = by_folded_name_.find(folded_name(name)); alike != by_folded_name_.end()) {
      key.slot = &slots_[alike->second];
    }
    key.names_column = key.slot != nullptr;
    if (key.slot) key.slot->was_named = true;
    if (key.slot && !key.slot->parser.column().needed) key.slot = nullptr;
    return key;
  }

  // A string gives its content, except to JSONB. Any other value gives its JSON, so numbers stay exact.
  static FieldText read_value(json::value value, const InputColumn& column, Column& holder) {
    const std::string_view token = trim_space(value.raw_json_token());
    if (is_non_finite(token)) return token;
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

  bool is_endless_;
  json::parser parser_;
  std::vector<Slot> slots_;
  std::map<std::string, size_t> by_name_;
  std::map<std::string, size_t> by_folded_name_;
  std::vector<Key> keys_;
  std::deque<Decoded> ready_;
  size_t keys_in_line_ = 0;
  bool has_read_keys_ = false;  // in a line that is valid
};

}  // namespace

SqlError no_key_names_a_column() { return {sqlstate::kInvalidText, "no key of the object names a column"}; }

std::unique_ptr<Decoder> json_decoder(const ValueRules& rules, const std::vector<InputColumn>& columns,
                                      const TimeZone& zone) {
  return std::make_unique<JsonDecoder>(rules, columns, zone);
}

}  // namespace weir
