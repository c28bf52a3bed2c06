#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/strings.h"
#include "common/types/jsonb.h"

// Writes JSON for people to read, with its keys in the order in which they are given.
namespace weir {

inline std::string json_string(std::string_view text) {
  std::string json;
  append_json_string(text, json);
  return json;
}

// The array of what `write` makes of each item; no JSON at all if there are none.
template <class Items, class Write>
std::string json_array(const Items& items, const Write& write) {
  std::string json;
  for (const auto& item : items) (json += json.empty() ? "[" : ", ") += write(item);
  return json.empty() ? json : json + ']';
}

// A field that is empty, or false, is left out.
class JsonObject {
 public:
  JsonObject& add(std::string_view key, std::string_view json) {
    if (!json.empty()) fields_.push_back((json_string(key) += ": ") += json);
    return *this;
  }
  JsonObject& text(std::string_view key, std::string_view text) {
    return text.empty() ? *this : add(key, json_string(text));
  }
  JsonObject& flag(std::string_view key, bool is_set) { return add(key, is_set ? "true" : ""); }
  JsonObject& number(std::string_view key, auto value) { return add(key, std::to_string(value)); }

  std::string members() const { return join(fields_, ", "); }
  std::string finish() const { return '{' + members() + '}'; }

 private:
  std::vector<std::string> fields_;
};

}  // namespace weir
