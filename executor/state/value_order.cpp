#include "executor/state/value_order.h"

#include <algorithm>
#include <vector>

#include "common/columns/array.h"
#include "common/types/jsonb.h"

namespace weir {
namespace {

// In PostgreSQL's order. There, an empty array that stands alone comes before everything else.
enum class JsonRank : char {
  LoneEmptyArray,
  Null,
  String,
  Negative,
  Zero,
  Positive,
  False,
  True,
  Array,
  Object
};

void set_count(uint32_t count, char* at) {
  for (int shift = 24; shift >= 0; shift -= 8) *at++ = static_cast<char>(count >> shift);
}

// The number of whole digits, then the digits that matter. Canonical text has no exponent.
void append_number_key(std::string_view number, std::string& out) {
  const bool is_negative = number.starts_with('-');
  number.remove_prefix(is_negative ? 1 : 0);
  const size_t first = number.find_first_not_of("0.");
  if (first == std::string_view::npos) {
    out += static_cast<char>(JsonRank::Zero);
    return;
  }
  out += static_cast<char>(is_negative ? JsonRank::Negative : JsonRank::Positive);
  const size_t start = out.size();
  const size_t point = std::min(number.find('.'), number.size());
  out.append(sizeof(uint32_t), '\0');
  set_count(static_cast<uint32_t>((size_t{1} << 31) + point - first + (first > point ? 1 : 0)), &out[start]);
  std::ranges::remove_copy(number.substr(first, number.find_last_not_of("0.") + 1 - first),
                           std::back_inserter(out), '.');
  out += '\0';
  for (size_t at = start; is_negative && at < out.size(); ++at) out[at] = static_cast<char>(~out[at]);
}

size_t string_length(std::string_view json) {
  size_t at = 1;
  while (json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  return at + 1;
}

// Returns the length of the scalar with which `json` starts.
size_t append_scalar_key(std::string_view json, std::string& out) {
  const JsonKind kind = json_kind(json);
  const std::string_view scalar =
      json.substr(0, kind == JsonKind::String ? string_length(json) : json.find_first_of(",]}"));
  if (kind == JsonKind::String) {
    ((out += static_cast<char>(JsonRank::String)) += json_unquote(scalar)) += '\0';
  } else if (kind == JsonKind::Number) {
    append_number_key(scalar, out);
  } else {
    out += static_cast<char>(kind == JsonKind::Null ? JsonRank::Null
                             : scalar == "true"     ? JsonRank::True
                                                    : JsonRank::False);
  }
  return scalar.size();
}

// A container with more parts is the greater, so its count comes before them.
void append_json_key(std::string_view json, std::string& out) {
  if (json == "[]") {
    out += static_cast<char>(JsonRank::LoneEmptyArray);
    return;
  }
  struct OpenContainer {
    size_t count_at;
    uint32_t parts;
  };
  std::vector<OpenContainer> open;
  while (!json.empty()) {
    const char next = json[0];
    size_t length = 1;
    if (next == ']' || next == '}') {
      set_count(open.back().parts, &out[open.back().count_at]);
      open.pop_back();
    } else if (next != ',' && next != ':' && next != ' ') {
      if (!open.empty()) ++open.back().parts;
      if (next == '[' || next == '{') {
        out += static_cast<char>(next == '[' ? JsonRank::Array : JsonRank::Object);
        open.push_back({out.size(), 0});
        out.append(sizeof(uint32_t), '\0');
      } else {
        length = append_scalar_key(json, out);
      }
    }
    json.remove_prefix(length);
  }
}

void append_element_key(std::string_view element, Type array, std::string& out) {
  if (array.element() != TypeId::Jsonb || is_null_element(element)) {
    out += significant_part(element, Type(array.element()).layout());
    return;
  }
  // JSON has no zero byte, so its element is a mark, its text as it is, and an end.
  out += element.front();
  append_json_key(element.substr(1, element.size() - 2), out);
}

uint32_t take_count(std::string_view& key, char flip) {
  uint32_t count = 0;
  for (const char byte : key.substr(0, sizeof count)) count = count << 8 | static_cast<uint8_t>(byte ^ flip);
  key.remove_prefix(sizeof count);
  return count;
}

void append_number_of_key(std::string_view& key, bool is_negative, std::string& json) {
  const char flip = is_negative ? '\xFF' : '\0';
  const int64_t whole_digits = int64_t{take_count(key, flip)} - (int64_t{1} << 31);
  std::string digits(key.substr(0, key.find(flip)));
  key.remove_prefix(digits.size() + 1);
  for (char& digit : digits) digit = static_cast<char>(digit ^ flip);
  if (whole_digits <= 0) {
    digits.insert(0, "0." + std::string(-whole_digits, '0'));
  } else if (whole_digits < std::ssize(digits)) {
    digits.insert(whole_digits, 1, '.');
  } else {
    digits.resize(whole_digits, '0');
  }
  (json += is_negative ? "-" : "") += digits;
}

void append_scalar_of_key(JsonRank rank, std::string_view& key, std::string& json) {
  if (rank == JsonRank::String) {
    const size_t size = key.find('\0');
    append_json_string(key.substr(0, size), json);
    key.remove_prefix(size + 1);
  } else if (rank == JsonRank::Negative || rank == JsonRank::Positive) {
    append_number_of_key(key, rank == JsonRank::Negative, json);
  } else if (rank == JsonRank::False || rank == JsonRank::True) {
    json += rank == JsonRank::True ? "true" : "false";
  } else {
    json += rank == JsonRank::Zero ? "0" : rank == JsonRank::Null ? "null" : "[]";
  }
}

}  // namespace

std::string take_json_of_order_key(std::string_view& key) {
  struct OpenContainer {
    bool is_object;
    uint32_t parts;
    uint32_t taken = 0;
  };
  std::vector<OpenContainer> open;
  std::string json;
  do {
    if (!open.empty() && open.back().taken++ > 0)
      json += open.back().is_object && open.back().taken % 2 == 0 ? ": " : ", ";
    const auto rank = static_cast<JsonRank>(key[0]);
    key.remove_prefix(1);
    if (rank == JsonRank::Array || rank == JsonRank::Object) {
      json += rank == JsonRank::Object ? '{' : '[';
      open.push_back({rank == JsonRank::Object, take_count(key, 0)});
    } else {
      append_scalar_of_key(rank, key, json);
    }
    for (; !open.empty() && open.back().taken == open.back().parts; open.pop_back())
      json += open.back().is_object ? '}' : ']';
  } while (!open.empty());
  return json;
}

void append_order_key(std::string_view value, Type type, std::string& out) {
  if (!type.is_array()) return append_json_key(value, out);
  for (Elements elements(value, type); const auto element = elements.next();)
    append_element_key(*element, type, out);
}

Column order_keys_of(const Column& values) {
  Column keys(TypeId::Bytea, values.size());
  std::string key;
  for (size_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) {
      keys.set_null(row);
      continue;
    }
    key.clear();
    append_order_key(values.values<Text>()[row].view(), values.type(), key);
    keys.values<Text>()[row] = keys.copy_text(key);
  }
  return keys;
}

int compare_by_order_keys(std::string_view a, std::string_view b, Type type) {
  if (a == b) return 0;
  std::string keys;
  append_order_key(a, type, keys);
  const size_t first_size = keys.size();
  append_order_key(b, type, keys);
  return std::string_view(keys).substr(0, first_size).compare(std::string_view(keys).substr(first_size));
}

int compare_elements_of(Type array, std::string_view a, std::string_view b) {
  if (array.element() == TypeId::Jsonb && has_order_key(array)) return compare_by_order_keys(a, b, array);
  const Layout layout = Type(array.element()).layout();
  return significant_part(a, layout).compare(significant_part(b, layout));
}

}  // namespace weir
