#include "sqlshell/shell.h"

#include <fmt/core.h>

#include <fstream>
#include <iostream>

#include "common/strings.h"
#include "sqlshell/editor.h"
#include "sqlshell/input/copy_command.h"
#include "sqlshell/output/display.h"
#include "sqlshell/statement_help.h"

namespace weir::shell {
namespace {

constexpr size_t kDeepestInclude = 32;

constexpr std::string_view kHelp =
    R"(End a SQL statement with a semicolon. Ctrl-C cancels it, or clears what you have typed. Tab completes.

  \d                                      list streams, tables, views and sinks
  \d NAME                                 describe one
  \copy NAME FROM 'FILE' [OPTIONS]        load a file of yours, as COPY does
  \copy NAME|(QUERY) TO 'FILE' [OPTIONS]  write one
  \i FILE                                 run a script
  \timing [on|off]                        show how long each statement takes
  \h [STATEMENT]                          explain a SQL statement, or list them
  \?                                      show this help
  \q                                      quit
)";

void report(const CommandError& error) {
  std::cerr << render({.severity = "error", .message = error.what()}, {});
}

}  // namespace

bool Shell::run_text(std::string text) {
  TextInput script(std::move(text));
  FileInput data(interrupts_);
  return run_script(script, {data, false, std::cout, format_});
}

bool Shell::run_file(const std::string& path) {
  FileInput script = path == "-" ? FileInput(interrupts_) : FileInput(path, interrupts_);
  return run_script(script);
}

bool Shell::run_terminal() {
  std::cerr << "Type \\? for help.\n";
  return run_script(*make_editor(interrupts_, client_));
}

bool Shell::run_script(Input& script) { return run_script(script, {script, true, std::cout, format_}); }

bool Shell::run_script(Input& script, const StatementIo& io) {
  Splitter splitter;
  while (!has_quit_) {
    std::optional<std::string> line;
    try {
      line = script.read_line(splitter.is_between_commands() ? Input::Prompt::NewCommand
                                                             : Input::Prompt::Continuation);
    } catch (const Interrupted&) {
      if (!script.is_interactive()) throw;
      splitter = {};
      continue;
    }
    if (!line) break;
    // At a terminal, lines are counted from the start of each statement.
    for (const Command& command : splitter.feed(*line, script.is_interactive() ? 1 : script.line_number())) {
      if (!run_command(command, io) && !script.is_interactive()) return false;
    }
  }
  // Ctrl-D in the middle of a statement must not run the half that has been typed.
  const std::optional<Command> last = splitter.finish();
  return !last || has_quit_ || script.is_interactive() || run_command(*last, io);
}

bool Shell::run_command(const Command& command, const StatementIo& io) {
  try {
    return command.is_backslash() ? run_backslash(command, io) : run_sql(command, io);
  } catch (const CommandError& error) {
    report(error);
    return false;
  }
}

bool Shell::run_sql(const Command& statement, const StatementIo& io) {
  const auto start = std::chrono::steady_clock::now();
  const bool succeeded = client_.run(statement, io);
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  if (shows_timing_) std::cerr << fmt::format("Time: {:.3f} ms\n", taken.count());
  return succeeded;
}

bool Shell::run_backslash(const Command& command, const StatementIo& io) {
  std::string_view arguments = command.text;
  while (arguments.ends_with(';')) arguments.remove_suffix(1);
  const std::string name = take_argument(arguments);
  arguments = trim_space(arguments);

  if (name == "\\d" && arguments.empty()) return list_objects(io);
  if (name == "\\d") return run_sql({fmt::format("DESCRIBE {}", arguments), command.line}, io);
  if (name == "\\copy") return copy(arguments, command.line, io);
  if (name == "\\i") return include(take_argument(arguments));
  if (name == "\\timing") {
    set_timing(ascii_lower(arguments));
  } else if (name == "\\?") {
    std::cerr << kHelp;
  } else if (name == "\\h") {
    std::cerr << statement_help(arguments);
  } else if (name == "\\q") {
    has_quit_ = true;
  } else {
    throw CommandError(fmt::format("unknown command {}; \\? lists the commands", name));
  }
  return true;
}

bool Shell::list_objects(StatementIo io) {
  io.results_as_one = 4;
  return run_sql({"SHOW STREAMS; SHOW TABLES; SHOW VIEWS; SHOW SINKS"}, io);
}

bool Shell::copy(std::string_view arguments, size_t line, const StatementIo& io) {
  const CopyCommand command = parse_copy_command(arguments);
  if (!command.path) return run_sql({command.sql, line}, io);
  if (command.is_from) {
    FileInput file(*command.path, interrupts_);
    return run_sql({command.sql, line}, {file, false, io.out, format_});
  }
  std::ofstream file(*command.path, std::ios::binary);
  if (!file) throw CommandError(with_system_reason("cannot write " + *command.path));
  return run_sql({command.sql, line}, {io.copy_input, io.copy_is_inline, file, format_});
}

bool Shell::include(const std::string& path) {
  if (path.empty()) throw CommandError("write \\i FILE");
  if (include_depth_ == kDeepestInclude) {
    throw CommandError(fmt::format("scripts include each other more than {} deep", kDeepestInclude));
  }
  ++include_depth_;
  bool succeeded = false;
  try {
    succeeded = run_file(path);
  } catch (const CommandError& error) {
    report(error);
  }
  --include_depth_;
  return succeeded;
}

void Shell::set_timing(const std::string& value) {
  if (!value.empty() && value != "on" && value != "off") throw CommandError("\\timing takes on or off");
  shows_timing_ = value.empty() ? !shows_timing_ : value == "on";
  std::cerr << (shows_timing_ ? "Timing is on.\n" : "Timing is off.\n");
}

}  // namespace weir::shell
