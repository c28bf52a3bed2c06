#include "sqlshell/input/copy_command.h"

#include <fmt/core.h>

#include "common/strings.h"
#include "sqlshell/input/system.h"

namespace weir::shell {
namespace {

// The length of the word at the start of `text`. Space ends it only outside quotes and parentheses.
size_t word_length(std::string_view text) {
  int depth = 0;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (c == '(') {
      ++depth;
    } else if (c == ')' && --depth == 0) {
      return i + 1;
    } else if (depth == 0 && (c == ' ' || c == '\t' || (c == ';' && i > 0))) {
      return i;
    }
  }
  return text.size();
}

std::string_view take_word(std::string_view& text) {
  text = trim_space(text);
  const std::string_view word = text.substr(0, word_length(text));
  text.remove_prefix(word.size());
  return word;
}

}  // namespace

std::string take_argument(std::string_view& arguments) {
  const std::string_view word = take_word(arguments);
  if (word.size() < 2 || !word.starts_with('\'') || !word.ends_with('\'')) return std::string(word);
  std::string text;
  for (size_t i = 1; i + 1 < word.size(); i += word[i] == '\'' ? 2 : 1) text += word[i];
  return text;
}

CopyCommand parse_copy_command(std::string_view arguments) {
  std::string subject;
  std::string_view word = take_word(arguments);
  for (; !word.empty() && ascii_lower(word) != "from" && ascii_lower(word) != "to";
       word = take_word(arguments)) {
    subject += fmt::format("{} ", word);
  }
  const bool is_quoted = trim_space(arguments).starts_with('\'');
  const std::string path = take_argument(arguments);
  if (subject.empty() || path.empty()) {
    throw CommandError("write \\copy NAME FROM 'file' [options], or \\copy NAME|(query) TO 'file' [options]");
  }

  CopyCommand command{.is_from = ascii_lower(word) == "from"};
  command.sql = fmt::format("COPY {}{}{}", subject, command.is_from ? "FROM STDIN" : "TO STDOUT", arguments);
  if (is_quoted || ascii_lower(path) != (command.is_from ? "stdin" : "stdout")) command.path = path;
  return command;
}

}  // namespace weir::shell
