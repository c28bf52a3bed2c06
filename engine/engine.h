#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/session.h"

namespace weir {

class Database;

// The SQLSTATE of the notices that the setting progress_interval asks for. Each makes the last one stale.
inline constexpr sqlstate::Code kProgressNotice = "00P01";

// Writes all the bytes, or throws SqlError. The engine waits for it, as the rest of a pipeline would.
using WriteOutput = std::function<void(std::string_view bytes)>;

struct EngineOptions {
  // SQL reads files below this folder; with `any_file`, wherever the user can; with neither, none.
  std::optional<std::filesystem::path> file_root;
  bool any_file = false;
  // Server settings, and defaults for sessions' settings.
  std::vector<std::pair<std::string, std::string>> settings;
  // How many threads run queries, the host's among them.
  size_t threads = 1;
  // With more than one: another thread calls this when `idle_time` has become zero. It must not wait.
  std::function<void()> wake;
  // Microseconds since 1970, and the seed of random(). The system's are used unless these are given.
  std::function<int64_t()> clock;
  std::optional<uint64_t> seed;
  // For the connectors 'stdin' and 'stdout', which are errors without them. The first is a descriptor.
  std::optional<int> standard_input;
  WriteOutput standard_output;
};

inline constexpr size_t kMostThreads = 256;

// One for each core that this process may use.
size_t default_threads();

// The embeddable database. It never blocks: its host calls it, and its
// sessions, from one thread, and calls `work` whenever `idle_time` says so.
class Engine {
 public:
  // Throws SqlError for a bad option.
  explicit Engine(const EngineOptions& options);
  ~Engine();

  // A session must not outlive its engine. `id` is what pg_backend_pid() gives.
  std::unique_ptr<Session> connect(int32_t id, std::string user);

  // Runs queries and sources for a quantum. Never throws.
  void work();
  // How long `work` has nothing to do unless a session is called: zero if it has now, nothing if for ever.
  std::optional<std::chrono::microseconds> idle_time() const;
  // Whether a sink has yet to finish an input that will end. A script waits for that before it exits.
  bool has_unfinished_sinks() const;
  // Ends the other threads, so that `wake` is not called again.
  void stop_workers();

 private:
  std::unique_ptr<Database> database_;
};

}  // namespace weir
