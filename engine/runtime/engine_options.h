#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlstate.h"

namespace weir {

class ConnectorHost;
class FileSystem;

// The SQLSTATE of the notices that the setting progress_interval asks for. Each makes the last one stale.
inline constexpr sqlstate::Code kProgressNotice = "00P01";

// Writes all the bytes, or throws SqlError. The engine waits for it, as the rest of a pipeline would.
using WriteOutput = std::function<void(std::string_view bytes)>;

struct EngineOptions {
  // The folder in which all is kept. With none it is held in memory only.
  std::optional<std::filesystem::path> data;
  // If given, it becomes the password of the role "weir".
  std::optional<std::string> password;
  // SQL reads files below this folder; with `any_file`, wherever the user can; with neither, none.
  std::optional<std::filesystem::path> file_root;
  bool any_file = false;
  // Server settings, and defaults for sessions' settings.
  std::vector<std::pair<std::string, std::string>> settings;
  // How many threads run queries, the host's among them.
  size_t threads = 1;
  // How many copies of a keyed operator share its keys. If it is not given, it follows from `threads`.
  std::optional<size_t> lanes;
  // Any thread calls this when `idle_time` has become zero, from the engine's construction on. It must not
  // wait.
  std::function<void()> wake = [] {};
  // If `work` is kept in one step of a query for long, another thread calls this. Until `is_over`, or sooner,
  // it is the host, and may call `work` too. With none, such a step holds up cancels and time-outs.
  std::function<void(const std::function<bool()>& is_over)> stand_in;
  // For what an operator should know, such as that a torn tail has been cut off.
  std::function<void(std::string_view)> report = [](std::string_view) {};
  // Microseconds since 1970, the seed of random(), and the disk. The system's are used unless these are
  // given.
  std::function<int64_t()> clock;
  std::optional<uint64_t> seed;
  std::shared_ptr<FileSystem> file_system;
  // Nanoseconds, by which the scheduler learns what each task costs. The system's unless this is given.
  std::function<int64_t()> stopwatch;
  // With none, each connector that waits for the outside runs on a thread of its own.
  std::shared_ptr<ConnectorHost> connector_host;
  // For the connectors 'stdin' and 'stdout', which are errors without them. The first is a descriptor.
  std::optional<int> standard_input;
  WriteOutput standard_output;
};

inline constexpr size_t kMostThreads = 256;

}  // namespace weir
