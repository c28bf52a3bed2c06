#pragma once

#include <atomic>
#include <list>
#include <random>

#include "connectors/source.h"
#include "engine/intake/rejections.h"
#include "engine/runtime/engine_options.h"
#include "engine/runtime/server_settings.h"
#include "engine/runtime/storage.h"
#include "engine/runtime/wakeups.h"
#include "storage/history.h"

namespace weir {

class LogRequests;
class Query;

// What everything that runs shares: the clock, the scheduler, memory, settings, and how far the log has come.
class Runtime {
 public:
  explicit Runtime(const EngineOptions& options);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  // Microseconds since 1970, which never go back. Until `start_clock`, only entries move them.
  int64_t now();
  int64_t last_reading_of_clock() const { return now_; }
  void move_clock_to(int64_t time) { now_ = std::max(now_, time); }
  void start_clock(std::function<int64_t()> clock);
  uint64_t new_seed() { return seeds_(); }

  const ServerLimits& limits() const { return settings.limits(); }
  // For after `settings` has changed.
  void follow_settings();
  size_t batch_rows() const { return scheduler.batch_rows(); }
  // How many copies of a keyed operator share its keys.
  size_t lanes() const { return lanes_; }
  Retention default_retention() const;
  // Whether that is the name of the host's own connector.
  bool is_host_connector(std::string_view name) const;

  // Every entry up to this position is on the disk, or is not meant to go there.
  Position durable_through() const;
  // Throws 53100 unless the disk has room for so many more bytes.
  void check_disk_room(size_t bytes = 0) const;

  const FileAccess files;
  const bool has_file_access;
  StandardInput standard_input;
  const WriteOutput standard_output;
  const std::shared_ptr<ConnectorHost> connector_host;  // may be null
  ServerSettings settings;

  Position last_position = 1;  // 0 stands for what is before the log
  // A round that has been logged, and that not all who follow it have been given yet.
  std::optional<Position> round_in_delivery;
  Storage* storage = &no_disk_;
  // Null while entries come from elsewhere, as in a replay, since they hold the answers already.
  LogRequests* writer = nullptr;

  std::atomic<bool> is_short_of_memory = false;  // some account has grown past its limit
  MemoryAccount memory;
  MemoryAccount caches{&memory};  // what can be dropped, and made again when it is needed
  size_t table_bytes = 0;
  MemoryCharge table_charge{memory};

  std::list<Query*> queries;  // each lists itself for as long as it lasts
  bool has_failed_queries = false;
  Rejections rejections;

  Scheduler scheduler;
  Alarms alarms;
  // Woken whenever a continuous query finishes a round, fails or goes, and whenever the disk gets further.
  WaitList progress;
  // Woken whenever a transaction that changes the catalog commits.
  WaitList catalog_changes;

 private:
  size_t lanes_;
  Storage no_disk_;
  std::function<int64_t()> clock_;
  int64_t now_ = 0;
  std::mt19937_64 seeds_;
};

}  // namespace weir
