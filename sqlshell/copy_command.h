#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir::shell {

// \copy, as a COPY to or from the client and the file that the shell connects to it.
struct CopyCommand {
  std::string sql;
  bool is_from = false;
  std::optional<std::string> path;  // none for stdin and stdout
};

// Takes what follows `\copy`. Throws CommandError if that has no direction or no file.
CopyCommand parse_copy_command(std::string_view arguments);

// An argument of a backslash command: a word, or 'text in quotes'. It is removed from `arguments`.
std::string take_argument(std::string_view& arguments);

}  // namespace weir::shell
