#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// A JSONB value is held as its canonical text, which is what PostgreSQL prints: {"a": 1, "bb": [2.50]}.
// Keys are sorted by length and then by bytes, the last of equal keys wins, and numbers are exact.
// Each part of canonical text is canonical too.
namespace weir {

// Throws 22P02 for text that is not JSON, and class 54 past a limit.
std::string parse_jsonb(std::string_view text);

// Appends `text` as a JSON string.
void append_json_string(std::string_view text, std::string& out);

// All that follows takes canonical text, and returns views into it.

enum class JsonKind : uint8_t { Null, Boolean, Number, String, Array, Object };

JsonKind json_kind(std::string_view json);
// The kind's name, as jsonb_typeof spells it.
std::string_view json_kind_name(JsonKind kind);

// The text that a JSON string stands for.
std::string json_unquote(std::string_view json);

// An object's member or an array's element. None if it is missing, or `json` is of another kind. A negative
// index counts from the end.
std::optional<std::string_view> json_member(std::string_view json, std::string_view key);
std::optional<std::string_view> json_element(std::string_view json, int64_t index);
// The number of elements of an array.
size_t json_array_length(std::string_view json);

// Walks an array's elements, or an object's keys (as JSON strings) and values in turn.
class JsonParts {
 public:
  explicit JsonParts(std::string_view container) : rest_(container.substr(1, container.size() - 2)) {}
  std::optional<std::string_view> next();

 private:
  std::string_view rest_;
};

}  // namespace weir
