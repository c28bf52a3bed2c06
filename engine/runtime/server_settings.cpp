#include "engine/runtime/server_settings.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "common/options/options.h"
#include "common/strings.h"

namespace weir {
namespace {

constexpr int64_t kMostRows = 1 << 20;
constexpr int64_t kLongestQuantumMicros = 1'000'000;

SqlError invalid(std::string_view name, std::string_view value, std::string hint) {
  return SqlError(sqlstate::kInvalidParameter, "invalid value for parameter \"{}\": \"{}\"", name, value)
      .with_hint(std::move(hint));
}

int64_t read_rows(const std::string& name, std::string_view value) {
  if (ascii_lower(value).ends_with("rows")) value.remove_suffix(4);
  return *OptionReader({{name, std::string(trim_space(value))}}).integer(name, 1, kMostRows);
}

Quantum read_quantum(const std::string& value) {
  if (ascii_lower(value).ends_with("rows") || value.find_first_not_of("-0123456789 ") == std::string::npos)
    return {Quantum::Unit::Rows, read_rows("quantum", value)};
  const int64_t micros = *OptionReader({{"quantum", value}}).duration_micros("quantum");
  if (micros < 1 || micros > kLongestQuantumMicros)
    throw invalid("quantum", value,
                  "Give rows, as in '4096 rows', or a time of up to a second, as in '2 ms'.");
  return {Quantum::Unit::Nanos, micros * 1000};
}

std::string quantum_text(Quantum quantum) {
  if (quantum.unit == Quantum::Unit::Rows) return fmt::format("{} rows", quantum.amount);
  return fmt::format("{} ms", static_cast<double>(quantum.amount) / 1e6);
}

const Policy* read_policy(const std::string& value) {
  std::vector<std::string> names;
  for (const Policy& policy : policies()) {
    if (equals_ignoring_case(policy.name, value)) return &policy;
    names.emplace_back(policy.name);
  }
  throw invalid("scheduler", value, fmt::format("It must be one of {}.", join(names, ", ")));
}

struct Size {
  std::string_view name;
  size_t ServerLimits::* bytes;
  size_t least;
};

constexpr Size kSizes[] = {{"memory_limit", &ServerLimits::memory_limit, limits::kMiB},
                           {"max_lag_bytes", &ServerLimits::max_lag_bytes, 0},
                           {"min_free_disk", &ServerLimits::min_free_disk, 0},
                           {"checkpoint_bytes", &ServerLimits::checkpoint_bytes, limits::kKiB}};

constexpr std::pair<std::string_view, int64_t ServerLimits::*> kDurations[] = {
    {"checkpoint_interval", &ServerLimits::checkpoint_interval},
    {"handshake_timeout", &ServerLimits::handshake_timeout}};

size_t default_memory_limit() {
  size_t bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (size_t limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes / limits::kMiB * 4 / 5 * limits::kMiB;
}

// Returns whether the name is a limit's.
bool assign_limit(ServerLimits& all, const std::string& name, const std::string& value) {
  OptionReader reader({{name, value}});
  for (const auto& [known, bytes, least] : kSizes) {
    if (name != known) continue;
    const size_t given = *reader.byte_size(name);
    if (given < least) throw invalid(name, value, fmt::format("It must be at least {}.", size_text(least)));
    all.*bytes = given;
    return true;
  }
  for (const auto& [known, micros] : kDurations) {
    if (name != known) continue;
    const int64_t given = *reader.duration_micros(name);
    if (given < 1000) throw invalid(name, value, "It must be at least 1 ms.");
    all.*micros = given;
    return true;
  }
  if (name == "max_connections") all.max_connections = *reader.integer(name, 1, 1'000'000);
  return name == "max_connections";
}

}  // namespace

ServerSettings::ServerSettings(const std::vector<std::pair<std::string, std::string>>& given, size_t threads)
    : limits_{.memory_limit = default_memory_limit()} {
  (*shared_)["threads"] = {"threads", std::to_string(threads)};
  show_own();
  for (const auto& [name, value] : given) {
    assign(ascii_lower(name), value);
    flags_[ascii_lower(name)] = value;
  }
  at_start_ = current_.all();
}

entry::Setting ServerSettings::change(const std::string& name,
                                      const std::optional<std::string>& value) const {
  ServerSettings trial({}, 1);
  trial.set(name, value);
  return {name, value, flag(name)};
}

void ServerSettings::set(const std::string& name, const std::optional<std::string>& value) {
  if (name == "all") {
    for (const auto& [key, _] : std::exchange(changes_, {})) assign(key, at_start_.at(key).value);
    return;
  }
  const std::string key = ascii_lower(current_.get(name).name);
  assign(key, value ? *value : at_start_.at(key).value);
  changes_.erase(key);
  if (value) changes_[key] = {name, value, flag(name)};
}

void ServerSettings::apply(const entry::Setting& setting) {
  const std::optional<std::string> given = flag(setting.name);
  set(setting.name, !given || given == setting.flag ? setting.value : std::nullopt);
}

std::vector<entry::Setting> ServerSettings::changes() const {
  std::vector<entry::Setting> changes;
  for (const auto& [_, change] : changes_) changes.push_back(change);
  return changes;
}

std::optional<std::string> ServerSettings::flag(const std::string& name) const {
  const auto found = flags_.find(name);
  return found == flags_.end() ? std::nullopt : std::optional(found->second);
}

void ServerSettings::assign(const std::string& name, const std::string& value) {
  if (name == "batch_rows") {
    tuning_.batch_rows = read_rows(name, value);
  } else if (name == "quantum") {
    tuning_.quantum = read_quantum(value);
  } else if (name == "scheduler") {
    tuning_.policy = read_policy(value);
  } else if (!assign_limit(limits_, name, value)) {
    current_.set(name, value);
  }
  show_own();
}

void ServerSettings::show_own() {
  const auto show = [&](std::string_view name, std::string value) {
    (*shared_)[std::string(name)] = {std::string(name), std::move(value)};
  };
  show("batch_rows", std::to_string(tuning_.batch_rows));
  show("quantum", quantum_text(tuning_.quantum));
  show("scheduler", std::string(tuning_.policy->name));
  show("max_connections", std::to_string(limits_.max_connections));
  for (const Size& size : kSizes) show(size.name, size_text(limits_.*size.bytes));
  for (const auto& [name, micros] : kDurations)
    show(name, fmt::format("{} s", static_cast<double>(limits_.*micros) / 1e6));
}

}  // namespace weir
