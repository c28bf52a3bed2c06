#include "common/encoding/array_text.h"

#include "common/columns/array.h"
#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/types/jsonb.h"

namespace weir {
namespace {

class ArrayParser {
 public:
  ArrayParser(std::string_view text, Type type, const TimeZone& zone)
      : text_(text), in_(trim_space(text)), element_(type.element(), 1), zone_(zone) {}

  std::string read_braces() && {
    require(in_.accept('{'));
    in_.skip_space();
    if (!in_.accept('}')) {
      read_item();
      while (in_.accept(',')) read_item();
      require(in_.accept('}'));
    }
    require(in_.at_end());
    return std::move(array_);
  }

  std::string read_words() && {
    for (; !in_.at_end(); in_.skip_space()) add(in_.take_while([](char c) { return !is_space(c); }));
    return std::move(array_);
  }

  std::string read_json() && {
    const std::string json = parse_jsonb(text_);
    const bool keeps_json = element_.type().id == TypeId::Jsonb;
    for (JsonParts parts(json); const auto part = parts.next();) {
      const JsonKind kind = json_kind(*part);
      if (kind == JsonKind::Array && !keeps_json) throw too_deep();
      if (kind == JsonKind::Null) {
        add_null();
      } else {
        add(kind == JsonKind::String && !keeps_json ? json_unquote(*part) : std::string(*part));
      }
    }
    return std::move(array_);
  }

 private:
  void read_item() {
    in_.skip_space();
    if (in_.peek() == '{') throw too_deep();
    const bool is_quoted = in_.accept('"');
    bool is_plain = !is_quoted;
    std::string item;
    size_t kept = 0;  // spaces after a bare item are not part of it
    while (is_quoted ? !in_.accept('"') : in_.peek() != ',' && in_.peek() != '}') {
      const bool is_escaped = in_.accept('\\');
      require(!in_.at_end() && (is_quoted || is_escaped || (in_.peek() != '"' && in_.peek() != '{')));
      is_plain &= !is_escaped;
      item += in_.peek();
      in_.skip(1);
      if (is_quoted || is_escaped || !is_space(item.back())) kept = item.size();
    }
    item.resize(kept);
    in_.skip_space();
    require(is_quoted || !item.empty());
    is_plain&& equals_ignoring_case(item, "null") ? add_null() : add(item);
  }

  void add(std::string_view text) {
    parse_into(text, zone_, element_, 0);
    append_element(element_, 0, array_);
  }
  void add_null() { append_element(Value::null(element_.type()), array_); }

  void require(bool is_well_formed) const {
    if (is_well_formed) return;
    throw SqlError(sqlstate::kInvalidText, "malformed array literal: {}", quote_input(text_))
        .with_hint(R"(Write it as {1,2,3} or {one,"two words",NULL}.)");
  }

  static SqlError too_deep() {
    return SqlError(sqlstate::kNotSupported, "an array of arrays is not supported").with_hint("Use JSONB.");
  }

  std::string_view text_;
  TextScanner in_;
  Column element_;
  const TimeZone& zone_;
  std::string array_;
};

void append_item(std::string_view text, std::string& out) {
  const bool is_bare = !text.empty() && text.find_first_of("{},\"\\ \t\n\v\f\r") == std::string_view::npos &&
                       !equals_ignoring_case(text, "null");
  if (!is_bare) out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  if (!is_bare) out += '"';
}

}  // namespace

std::string parse_array(std::string_view text, Type type, const TimeZone& zone) {
  ArrayParser parser(text, type, zone);
  if (type.is_vector()) return std::move(parser).read_words();
  return trim_space(text).starts_with('[') ? std::move(parser).read_json() : std::move(parser).read_braces();
}

void format_array(std::string_view array, Type type, const TimeZone& zone, std::string& out) {
  const Column elements = unpack_array(array, type);
  const std::string_view brackets = type.id == TypeId::Record ? "()" : "{}";
  if (!type.is_vector()) out += brackets[0];
  for (size_t row = 0; row < elements.size(); ++row) {
    if (row > 0) out += type.is_vector() ? ' ' : ',';
    if (elements.is_null(row)) {
      if (type.is_array()) out += "NULL";
      continue;
    }
    std::string text;
    format_into(elements, row, zone, text);
    append_item(text, out);
  }
  if (!type.is_vector()) out += brackets[1];
}

}  // namespace weir
