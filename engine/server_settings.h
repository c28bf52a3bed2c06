#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "engine/settings.h"
#include "executor/scheduler/scheduler.h"

namespace weir {

// What --set and ALTER SYSTEM decide: how the scheduler works, and the settings with which sessions start.
class ServerSettings {
 public:
  ServerSettings(const std::vector<std::pair<std::string, std::string>>& given, size_t threads);

  // With no value it goes back to the one that it had at the start; "all" is every setting. Throws for a
  // name or value that will not do.
  void set(const std::string& name, const std::optional<std::string>& value);

  const Tuning& tuning() const { return tuning_; }
  // What a new session has.
  const Settings& current() const { return current_; }
  const Settings::Entries& at_start() const { return at_start_; }

 private:
  void assign(const std::string& name, const std::string& value);
  void show_tuning();

  Tuning tuning_;
  std::shared_ptr<Settings::Entries> shared_ = std::make_shared<Settings::Entries>();
  Settings current_{shared_};
  Settings::Entries at_start_;
};

}  // namespace weir
