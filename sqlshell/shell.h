#pragma once

#include <string>
#include <string_view>

#include "sqlshell/client.h"
#include "sqlshell/input/input.h"

namespace weir::shell {

// Runs scripts of SQL statements and backslash commands.
class Shell {
 public:
  Shell(Client& client, const Interrupts& interrupts, OutputFormat format)
      : client_(client), interrupts_(interrupts), format_(format) {}

  // Each `run_` returns whether the script ran without a failure. A failure ends any script that is not typed
  // at a terminal. COPY FROM STDIN takes its data from the script, but in `run_text` from standard input.
  bool run_text(std::string text);
  bool run_file(const std::string& path);  // "-" is standard input
  bool run_terminal();

  bool has_quit() const { return has_quit_; }

 private:
  bool run_script(Input& script, const StatementIo& io);
  bool run_script(Input& script);
  bool run_command(const Command& command, const StatementIo& io);
  bool run_backslash(const Command& command, const StatementIo& io);
  bool run_sql(const Command& statement, const StatementIo& io);
  bool list_objects(StatementIo io);
  bool copy(std::string_view arguments, size_t line, const StatementIo& io);
  bool include(const std::string& path);
  void set_timing(const std::string& value);

  Client& client_;
  const Interrupts& interrupts_;
  OutputFormat format_;
  size_t include_depth_ = 0;
  bool shows_timing_ = false;
  bool has_quit_ = false;
};

}  // namespace weir::shell
