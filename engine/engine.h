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

#include "engine/access/scram.h"
#include "engine/runtime/engine_options.h"
#include "engine/sessions/session.h"
#include "planner/catalog/grants.h"

namespace weir {

class Database;
class PasswordHasher;

struct Role {
  bool is_superuser = false;
  bool can_log_in = false;
  std::string verifier;  // of its password, as scram::Verifier spells it; empty if it has none
  uint64_t serial = 0;   // tells it from a dropped role of its name
};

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
