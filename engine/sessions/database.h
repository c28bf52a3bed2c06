#pragma once

#include "engine/connectors/connectors.h"
#include "engine/durability/durability.h"

namespace weir {

// A row of weir.sessions.
struct SessionReport {
  int32_t id;
  std::string user;
  std::string application;
  std::string state;
  std::string statement;
  int64_t connected_at;
};
using SessionList = std::list<std::function<SessionReport()>>;

// What all sessions share: the engine's layers, put together from the ground up.
class Database {
 public:
  // Recovers what is stored.
  explicit Database(const EngineOptions& options);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  // As in Engine.
  void work();
  std::optional<std::chrono::microseconds> idle_time();
  // Drops caches if memory is short, and then fails what has taken too much.
  void keep_within_memory();
  // Blocks the host. Throws if storage fails.
  void work_until(const std::function<bool()>& is_done);

  Runtime runtime;
  // Both are null if all is held in memory.
  const std::unique_ptr<DataFolder> folder;
  const std::unique_ptr<Durability> durability;
  StateMachine machine;

 private:
  // The disk's workers read the machine's objects, so they end before it does.
  struct DiskWorkers {
    ~DiskWorkers() {
      if (durability) durability->stop();
    }

    Durability* durability;
  };

  bool recover_and_start_clock(const EngineOptions& options);
  void pause_sinks_of_backup();
  void resume(const ObjectPtr& object);

  DiskWorkers disk_workers_{durability.get()};
  bool has_replayed_;

 public:
  Writer writer{runtime, machine};
  Connectors connectors{writer};
  SessionList sessions;  // each lists itself for as long as it lasts
};

}  // namespace weir
