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

#include "engine/access/roles.h"
#include "engine/access/scram.h"
#include "engine/sessions/session.h"

namespace weir {

class Database;
class FileSystem;
class PasswordHasher;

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
  // For the connectors 'stdin' and 'stdout', which are errors without them. The first is a descriptor.
  std::optional<int> standard_input;
  WriteOutput standard_output;
};

inline constexpr size_t kMostThreads = 256;

// One for each core that this process may use.
size_t default_threads();

// The embeddable database. It waits for no other thread: its host calls it, and its
// sessions, from one thread, and calls `work` whenever `idle_time` says so.
class Engine {
 public:
  // Recovers what is stored. Throws SqlError for a bad option, and for a folder that is in use or damaged.
  explicit Engine(const EngineOptions& options);
  ~Engine();

  // Whether every connection needs a password.
  bool is_guarded() const;
  // What a user's password must fit, if one is needed.
  std::optional<scram::Verifier> verifier_of(const std::string& user) const;
  // The role that a user would act in. Until a password is set, a name that is no role's is a superuser's.
  std::optional<Role> role_of(const std::string& user) const;
  PasswordHasher& password_hasher() { return *password_hasher_; }
  // A session must not outlive its engine. `id` is what pg_backend_pid() gives. One that is trusted may do
  // all; any other throws 28000 unless its role may log in.
  std::unique_ptr<Session> connect(int32_t id, std::string user, bool is_trusted = false);
  // Whether somebody has created an object with exactly that name.
  bool has_user_object(const std::string& name) const;
  size_t max_connections() const;
  std::chrono::microseconds handshake_timeout() const;

  // Whether what a session has said may leave the process. `work` makes it so in time, unless storage fails.
  bool is_durable(const Dependence& dependence) const;
  // After this nothing more becomes durable, and the host should stop.
  std::optional<SqlError> storage_failure() const;
  // These two wait for the disk, and throw if it fails. The second is for when no session is left.
  void sync_log();
  void take_last_checkpoint();

  // Runs queries and sources for a quantum. Never throws.
  void work();
  // How long `work` has nothing to do unless a session is called: zero if it has now, nothing if for ever.
  std::optional<std::chrono::microseconds> idle_time() const;
  // Whether busy clients should get as much of the host's time as `work` has just taken.
  bool favours_writers() const;
  // A script ends so: it stops the sources that would never end, and waits while a sink has yet to finish an
  // input or to deliver its rows.
  void stop_endless_sources();
  bool has_unfinished_sinks() const;
  // The first sink that has failed, or has rows that will be lost when the engine goes.
  std::optional<SqlError> undelivered_rows() const;
  // Ends the other threads, so that `wake` is not called again.
  void stop_workers();

 private:
  std::unique_ptr<Database> database_;
  std::unique_ptr<PasswordHasher> password_hasher_;
};

}  // namespace weir
