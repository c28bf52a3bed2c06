#include "server/http/routes/json_lines.h"

#include <utility>

#include "common/error.h"
#include "common/strings.h"

namespace weir::http {

void JsonLines::convert(std::string& bytes) {
  std::string lines;
  lines.reserve(bytes.size() + bytes.size() / 8);
  for (const char c : bytes) {
    if (depth_ == 0) {
      take_between(c);
      if (depth_ > 0) lines += c;
      continue;
    }
    // A line break inside an object becomes a tab, which JSON treats alike.
    lines += c == '\n' || c == '\r' ? '\t' : c;
    if (take_inside(c)) lines += '\n';
  }
  bytes = std::move(lines);
}

void JsonLines::take_between(char c) {
  using enum Expects;
  if (c == ' ' || c == '\t' || c == '\n' || c == '\r') return;
  if (expects_ == Start && std::string_view("\xEF\xBB\xBF").find(c) != std::string_view::npos)
    return;  // a BOM
  if (c == '{' && expects_ != Comma && expects_ != Nothing) {
    expects_ = expects_ == Start || expects_ == AnotherObject ? AnotherObject : Comma;
    depth_ = 1;
    ++objects_;
  } else if (c == '[' && expects_ == Start) {
    expects_ = FirstElement;
  } else if (c == ',' && expects_ == Comma) {
    expects_ = Element;
  } else if (c == ']' && (expects_ == Comma || expects_ == FirstElement)) {
    expects_ = Nothing;
  } else {
    throw SqlError(sqlstate::kInvalidText,
                   "the body is not a JSON array of objects: \"{}\" follows {} of them",
                   printable({&c, 1}, 4), objects_);
  }
}

bool JsonLines::take_inside(char c) {
  if (is_in_string_) {
    is_in_string_ = is_escaped_ || c != '"';
    is_escaped_ = !is_escaped_ && c == '\\';
    return false;
  }
  is_in_string_ = c == '"';
  if (c == '{') ++depth_;
  return c == '}' && --depth_ == 0;
}

void JsonLines::finish() const {
  if (depth_ == 0 && (expects_ == Expects::Nothing || expects_ == Expects::AnotherObject)) return;
  throw SqlError(sqlstate::kInvalidText, "the body ends before its JSON does");
}

}  // namespace weir::http
