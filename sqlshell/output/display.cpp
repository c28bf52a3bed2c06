#include "sqlshell/output/display.h"

#include <fmt/core.h>
#include <unistd.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>

#include "common/strings.h"

namespace weir::shell {
namespace {

constexpr size_t kShownBefore = 80;  // bytes of a long line, around the caret
constexpr size_t kShownAfter = 60;

struct Character {
  int32_t code;  // negative for a byte that is not UTF-8
  size_t bytes;
};

Character first_of(std::string_view text) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                  static_cast<utf8proc_ssize_t>(text.size()), &code);
  return bytes > 0 ? Character{code, static_cast<size_t>(bytes)} : Character{-1, 1};
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string coloured(const std::string& severity) {
  if (!is_screen(STDERR_FILENO) || !variable("NO_COLOR").empty()) return severity;
  const int colour = severity == "notice" ? 36 : severity == "warning" ? 33 : 31;
  return fmt::format("\x1b[1;{}m{}\x1b[0m", colour, severity);
}

// The start of the character that holds the byte at `at`.
size_t character_start(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && (text[at] & 0xc0) == 0x80) --at;
  return at;
}

std::string shown_source(std::string_view source) {
  std::string text(source);
  std::ranges::replace(text, '\t', ' ');
  return escape_controls(text);
}

std::string point_at(const Command& statement, size_t position) {
  const std::string_view text = statement.text;
  size_t at = 0;
  for (size_t n = 1; n < position && at < text.size(); ++n) at += first_of(text.substr(at)).bytes;

  const std::string_view before = text.substr(0, at);
  const size_t line_start = before.rfind('\n') + 1;
  const size_t line_end = std::min(text.find_first_of("\r\n", at), text.size());
  const size_t from = at - line_start > kShownBefore ? character_start(text, at - kShownBefore) : line_start;
  const size_t to =
      line_end - at > kShownAfter ? std::max(at, character_start(text, at + kShownAfter)) : line_end;

  const std::string lead = fmt::format("  line {}: {}{}", statement.line + std::ranges::count(before, '\n'),
                                       from > line_start ? "..." : "", shown_source(before.substr(from)));
  return fmt::format("{}{}{}\n{}^\n", lead, shown_source(text.substr(at, to - at)),
                     to < line_end ? "..." : "", std::string(display_width(lead), ' '));
}

}  // namespace

std::string escape_controls(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character next = first_of(text);
    if (next.code == '\n') {
      shown += "\\n";
    } else if (next.code == '\r') {
      shown += "\\r";
    } else if (next.code == '\t') {
      shown += "\\t";
    } else if (next.code < ' ' || next.code == 0x7f) {
      shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    } else if (next.code >= 0x80 && next.code < 0xa0) {
      shown += fmt::format("\\u{:04x}", next.code);
    } else {
      shown += text.substr(0, next.bytes);
    }
    text.remove_prefix(next.bytes);
  }
  return shown;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const Character next = first_of(text);
    width += next.code < 0x80 ? 1 : utf8proc_charwidth(next.code);
    text.remove_prefix(next.bytes);
  }
  return width;
}

bool is_screen(int descriptor) { return isatty(descriptor) != 0 && variable("TERM") != "dumb"; }

std::string render(const Diagnostic& diagnostic, const Command& statement) {
  std::string text = fmt::format("{}: {}", coloured(escape_controls(ascii_lower(diagnostic.severity))),
                                 escape_controls(diagnostic.message));
  const bool is_failure = !diagnostic.code.empty() && !diagnostic.code.starts_with("00");
  text += is_failure ? fmt::format(" ({})\n", escape_controls(diagnostic.code)) : "\n";
  if (diagnostic.position) text += point_at(statement, *diagnostic.position);
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) text += fmt::format("  {}: {}\n", label, escape_controls(value));
  };
  add("detail", diagnostic.detail);
  add("hint", diagnostic.hint);
  add("context", diagnostic.context);
  return text;
}

}  // namespace weir::shell
