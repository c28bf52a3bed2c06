#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <iostream>

#include "server/base/log.h"
#include "sqlshell/embedded.h"
#include "sqlshell/shell.h"

namespace weir::shell {
namespace {

constexpr int kUsageStatus = 2;

// One -c or -f.
struct ScriptArgument {
  bool is_file;
  std::string value;
};

struct Flags {
  std::string address;
  std::vector<ScriptArgument> scripts;
  std::string format = "table";
  std::optional<size_t> threads;
  std::optional<std::string> data;
};

void declare(CLI::App& app, Flags& flags) {
  const auto add_scripts = [&](const std::string& names, bool is_file, const std::string& description) {
    const auto add = [&flags, is_file](const std::string& value) {
      flags.scripts.push_back({is_file, value});
    };
    return app.add_option_function<std::string>(names, add, description)->trigger_on_parse();
  };
  app.set_version_flag("--version", "weir " WEIR_VERSION);
  app.add_option("address", flags.address,
                 "A server, as postgres://HOST:PORT; with none, Weir runs in this process");
  add_scripts("-c,--command", false, "Run SQL or a backslash command")->type_name("SQL");
  add_scripts("-f,--file", true, "Run a script; - is standard input")->type_name("FILE");
  app.add_option("--format", flags.format, "How to print results")
      ->check(CLI::IsMember({"table", "csv", "json"}))
      ->capture_default_str();
  app.add_option("--threads", flags.threads, "How many threads run queries; one for each core unless given")
      ->check(CLI::Range(size_t{1}, kMostThreads));
  app.add_option("--data", flags.data, "Keep all data in this folder; with none it is held in memory")
      ->type_name("DIR");
}

void check(const Flags& flags) {
  if ((flags.threads || flags.data) && !flags.address.empty()) {
    throw std::runtime_error(
        fmt::format("{} is for Weir in this process; a server is given it when it starts",
                    flags.data ? "--data" : "--threads"));
  }
  if (!flags.address.empty() && !flags.address.starts_with("postgres://") &&
      !flags.address.starts_with("postgresql://")) {
    throw std::runtime_error("the address must start with postgres://; to run a script, give it with -f");
  }
}

OutputFormat format_named(const std::string& name) {
  if (name == "csv") return OutputFormat::Csv;
  return name == "json" ? OutputFormat::Json : OutputFormat::Table;
}

bool takes_commands_from_standard_input(const Flags& flags) {
  const auto is_standard_input = [](const ScriptArgument& script) {
    return script.is_file && script.value == "-";
  };
  return flags.scripts.empty() || std::ranges::any_of(flags.scripts, is_standard_input);
}

bool run(Flags flags) {
  std::signal(SIGPIPE, SIG_IGN);  // a closed output is an error like any other, after which we clean up
  std::ios::sync_with_stdio(false);
  const Interrupts interrupts;
  std::optional<EmbeddedServer> embedded;
  if (flags.address.empty()) {
    log_to_standard_error();
    embedded.emplace(!takes_commands_from_standard_input(flags), flags.threads.value_or(default_threads()),
                     flags.data);
    flags.address = embedded->socket_folder();
  }
  Client client(flags.address, embedded.has_value(), interrupts);
  Shell shell(client, interrupts, format_named(flags.format));

  if (flags.scripts.empty()) {
    if (isatty(STDIN_FILENO) != 0) return shell.run_terminal();
    flags.scripts.push_back({true, "-"});
  }
  for (const ScriptArgument& script : flags.scripts) {
    if (!(script.is_file ? shell.run_file(script.value) : shell.run_text(script.value))) return false;
    if (shell.has_quit()) break;
  }
  if (embedded) {
    client.await_queries();
    embedded->finish_sinks(interrupts);
  }
  return true;
}

}  // namespace
}  // namespace weir::shell

int main(int argc, char** argv) try {
  CLI::App app("Weir's shell: continuous SQL, in this process or on a server.", "weir");
  weir::shell::Flags flags;
  weir::shell::declare(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : weir::shell::kUsageStatus;
  }
  weir::shell::check(flags);
  return weir::shell::run(std::move(flags)) ? 0 : 1;
} catch (const weir::SqlError& error) {
  std::cerr << "weir: " << error.message << '\n';
  if (!error.hint.empty()) std::cerr << "  hint: " << error.hint << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << "weir: " << error.what() << '\n';
  return 1;
}
