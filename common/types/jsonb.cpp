#include "common/types/jsonb.h"

#include <array>
#include <charconv>

#include "common/error.h"

namespace weir {
namespace {

// The characters that have a short escape, and the letter of each.
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
constexpr std::string_view kEscapeLetters = "\"\\bfnrt";

// The place of the quote that closes the string opened at `open`.
size_t closing_quote(std::string_view json, size_t open) {
  size_t at = open + 1;
  while (json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  return at;
}

// The length of the value or key with which `json` starts.
size_t part_length(std::string_view json) {
  size_t depth = 0;
  for (size_t at = 0; at < json.size(); ++at) {
    switch (json[at]) {
      case '"': at = closing_quote(json, at); break;
      case '[':
      case '{': ++depth; break;
      case ']':
      case '}': --depth; break;
      case ',':
      case ':':
        if (depth == 0) return at;
        break;
      default: break;
    }
  }
  return json.size();
}

bool spells(std::string_view json, std::string_view text) {
  if (json.find('\\') != std::string_view::npos) return json_unquote(json) == text;
  return json.substr(1, json.size() - 2) == text;
}

}  // namespace

void append_json_string(std::string_view text, std::string& out) {
  out += '"';
  size_t copied = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    if (byte >= ' ' && byte != '"' && byte != '\\') continue;
    out.append(text, copied, at - copied) += '\\';
    copied = at + 1;
    if (const size_t index = kEscaped.find(text[at]); index != std::string_view::npos) {
      out += kEscapeLetters[index];
    } else {
      out += fmt::format("u{:04x}", byte);
    }
  }
  out.append(text, copied) += '"';
}

JsonKind json_kind(std::string_view json) {
  switch (json.front()) {
    case '{': return JsonKind::Object;
    case '[': return JsonKind::Array;
    case '"': return JsonKind::String;
    case 'n': return JsonKind::Null;
    case 't':
    case 'f': return JsonKind::Boolean;
    default: return JsonKind::Number;
  }
}

std::string_view json_kind_name(JsonKind kind) {
  constexpr std::array kNames = {"null", "boolean", "number", "string", "array", "object"};
  return kNames[static_cast<size_t>(kind)];
}

std::string json_unquote(std::string_view json) {
  std::string text;
  for (size_t at = 1; at + 1 < json.size(); ++at) {
    if (json[at] != '\\') {
      text += json[at];
    } else if (json[++at] != 'u') {
      text += kEscaped[kEscapeLetters.find(json[at])];
    } else {
      // Canonical text spells only control characters in this way.
      std::from_chars(&json[at + 1], &json[at + 5], text.append(1, '\0').back(), 16);
      at += 4;
    }
  }
  return text;
}

std::optional<std::string_view> json_member(std::string_view json, std::string_view key) {
  if (json_kind(json) != JsonKind::Object) return std::nullopt;
  JsonParts parts(json);
  while (const std::optional<std::string_view> name = parts.next()) {
    const std::optional<std::string_view> value = parts.next();
    if (spells(*name, key)) return value;
  }
  return std::nullopt;
}

std::optional<std::string_view> json_element(std::string_view json, int64_t index) {
  if (json_kind(json) != JsonKind::Array) return std::nullopt;
  if (index < 0) index += static_cast<int64_t>(json_array_length(json));
  if (index < 0) return std::nullopt;
  JsonParts parts(json);
  while (index > 0 && parts.next()) --index;
  return parts.next();
}

size_t json_array_length(std::string_view json) {
  size_t length = 0;
  for (JsonParts parts(json); parts.next();) ++length;
  return length;
}

std::optional<std::string_view> JsonParts::next() {
  if (rest_.empty()) return std::nullopt;
  const std::string_view part = rest_.substr(0, part_length(rest_));
  // ", " or ": " follows each part but the last.
  rest_.remove_prefix(std::min(part.size() + 2, rest_.size()));
  return part;
}

}  // namespace weir
