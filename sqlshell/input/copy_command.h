#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir::shell {

// A \copy command, split into the COPY that the server runs and the file that the shell reads or writes.
struct CopyCommand {
  std::string sql;
  bool is_from = false;
  std::optional<std::string> path;  // none for stdin and stdout
};

// Parses what follows `\copy`. Throws CommandError if that has no direction or no file.
CopyCommand parse_copy_command(std::string_view arguments);

// Removes the first argument of a backslash command, a word or 'text in quotes', and returns it.
std::string take_argument(std::string_view& arguments);

}  // namespace weir::shell
