#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sqlshell/input/splitter.h"

// Text as a terminal shows it.
namespace weir::shell {

// Writes control characters, and bytes that are not UTF-8, as escapes, so that data stays on its line and
// cannot steer the terminal.
std::string escape_controls(std::string_view text);
// The columns that text without control characters takes up.
size_t display_width(std::string_view text);

// Whether the descriptor is a terminal that can move its cursor.
bool is_screen(int descriptor);

// An error or a notice, as the server's fields give it.
struct Diagnostic {
  std::string severity;
  std::string code;
  std::string message;
  std::string detail;
  std::string hint;
  std::string context;
  std::optional<size_t> position;  // in characters, from 1
};

// Formats a diagnostic for standard error, with a caret under its place in `statement`, and in colour on a
// terminal.
std::string render(const Diagnostic& diagnostic, const Command& statement);

}  // namespace weir::shell
