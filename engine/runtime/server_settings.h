#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "common/limits.h"
#include "engine/entries/entry.h"
#include "engine/runtime/settings.h"
#include "executor/scheduler/scheduler.h"

namespace weir {

struct ServerLimits {
  size_t memory_limit = 0;
  size_t max_lag_bytes = 16 * limits::kGiB;
  size_t min_free_disk = 256 * limits::kMiB;
  size_t checkpoint_bytes = limits::kGiB;
  int64_t checkpoint_interval = 300 * kMicrosPerSecond;
  int64_t handshake_timeout = 60 * kMicrosPerSecond;
  size_t max_connections = 2000;
};

// What --set and ALTER SYSTEM decide: the limits, how the scheduler works, and the settings with which
// sessions start.
class ServerSettings {
 public:
  ServerSettings(const std::vector<std::pair<std::string, std::string>>& given, size_t threads);

  // The entry for ALTER SYSTEM. With no value the setting goes back to the one that it had at the start;
  // "all" is every setting. Throws for a name or value that will not do.
  entry::Setting change(const std::string& name, const std::optional<std::string>& value) const;
  // A change from before a restart holds, unless --set has been given another value since.
  void apply(const entry::Setting& setting);
  std::vector<entry::Setting> changes() const;

  const Tuning& tuning() const { return tuning_; }
  const ServerLimits& limits() const { return limits_; }
  // What a new session has.
  const Settings& current() const { return current_; }
  const Settings::Entries& at_start() const { return at_start_; }

 private:
  void set(const std::string& name, const std::optional<std::string>& value);
  void assign(const std::string& name, const std::string& value);
  void show_own();
  std::optional<std::string> flag(const std::string& name) const;

  std::map<std::string, std::string> flags_;
  std::map<std::string, entry::Setting> changes_;
  ServerLimits limits_;
  Tuning tuning_;
  std::shared_ptr<Settings::Entries> shared_ = std::make_shared<Settings::Entries>();
  Settings current_{shared_};
  Settings::Entries at_start_;
};

}  // namespace weir
