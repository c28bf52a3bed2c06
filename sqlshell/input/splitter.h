#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::shell {

// A SQL statement, or a backslash command with the rest of its line.
struct Command {
  bool is_backslash() const { return text.starts_with('\\'); }

  std::string text;
  size_t line = 1;  // where the command starts
};

// Cuts a script into commands at the semicolons that the lexer would see, looking at each byte once.
// Comments between statements are dropped.
class Splitter {
 public:
  // Takes one whole line, with its line break, and returns the commands that it completes.
  std::vector<Command> feed(std::string_view line, size_t line_number);
  // Returns the unfinished command at the end of the script, unless only space and closed comments are left.
  std::optional<Command> finish();
  bool is_between_commands() const { return !in_statement_ && state_ == State::Plain; }

 private:
  enum class State : uint8_t { Plain, Quoted, EscapeString, Comment };

  // Each `scan_` returns how many bytes it has consumed from the start of `rest`.
  size_t scan_plain(std::string_view rest);
  size_t scan_enclosed(std::string_view rest);
  size_t scan_name(std::string_view rest);
  size_t enter(State state, std::string_view closer, size_t length);

  bool is_siddhi() const {
    return first_word_ == "from" || first_word_ == "define" || first_word_ == "partition";
  }
  // The semicolons between the queries of a Siddhi partition end nothing.
  bool is_in_block() const { return first_word_ == "partition" && !follows_end_; }

  Command pending_;
  State state_ = State::Plain;
  std::string closer_;  // what ends the open quote or comment
  size_t comment_depth_ = 0;
  bool in_statement_ = false;
  std::string first_word_;  // of the statement, in lower case
  bool follows_end_ = false;
};

}  // namespace weir::shell
