#include "common/time/zone_rules.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "common/strings.h"

namespace weir {
namespace {

using Instant = cctz::time_point<cctz::seconds>;

constexpr int64_t kSecondsPer400Years = int64_t{146'097} * 86'400;

// cctz lists the changes of a rule that has no end for 400 years, and the database names none so late.
constexpr int64_t kOnlyEndlessRulesAfter = kSecondsPer400Years * 3 / 4;

std::shared_ptr<const ZoneRules> read_zone(const std::string& name) {
  cctz::time_zone zone;
  if (!cctz::load_time_zone(name, &zone)) return nullptr;
  ZoneRules rules{.name = name};
  const auto add_period = [&](Instant within, int64_t seconds) {
    const auto reading = zone.lookup(within);
    const ZoneRules::Period period{seconds, reading.offset, reading.abbr};
    const size_t index = std::ranges::find(rules.periods, period) - rules.periods.begin();
    if (index == rules.periods.size()) rules.periods.push_back(period);
    rules.sequence.push_back(static_cast<uint16_t>(index));
  };
  Instant start;
  cctz::time_zone::civil_transition change;
  for (Instant after = Instant::min(); zone.next_transition(after, &change); after = start) {
    const Instant end = zone.lookup(change.to).trans;
    add_period(end - cctz::seconds(1), (end - start).count());
    start = end;
  }
  add_period(start, 0);
  rules.repeats = start.time_since_epoch().count() > kOnlyEndlessRulesAfter;
  rules.index_changes();
  return std::make_shared<const ZoneRules>(std::move(rules));
}

class ZoneFile {
 public:
  explicit ZoneFile(std::string name) : name_(std::move(name)) {}

  const std::shared_ptr<const ZoneRules>& rules() const {
    std::call_once(is_read_, [&] { rules_ = read_zone(name_); });
    return rules_;
  }

 private:
  std::string name_;
  mutable std::once_flag is_read_;
  mutable std::shared_ptr<const ZoneRules> rules_;
};

// By the lower-case spelling of their names. A user's text only ever picks one of them.
const std::map<std::string, ZoneFile>& zone_files() {
  static const auto files = [] {
    const char* chosen = std::getenv("TZDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets variables
    const std::filesystem::path root = chosen && *chosen != '\0' ? chosen : "/usr/share/zoneinfo";
    std::map<std::string, ZoneFile> found;
    std::error_code is_missing;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root, is_missing)) {
      const std::string name = entry.path().lexically_relative(root);
      // Tables, "localtime" and the leap-second variants start in lower case.
      if (name[0] < 'a' && entry.is_regular_file()) found.try_emplace(ascii_lower(name), name);
    }
    return found;
  }();
  return files;
}

}  // namespace

void ZoneRules::index_changes() {
  int64_t end = 0;
  for (size_t i = 0; i + 1 < sequence.size(); ++i) {
    changes.push_back(end += periods[sequence[i]].seconds);
    local_changes.push_back(end + periods[sequence[i + 1]].offset_seconds);
  }
}

const ZoneRules::Period& ZoneRules::period_at(const std::vector<int64_t>& ends, int64_t seconds) const {
  if (repeats && seconds > ends.back())
    seconds -= ((seconds - ends.back()) / kSecondsPer400Years + 1) * kSecondsPer400Years;
  return periods[sequence[std::ranges::upper_bound(ends, seconds) - ends.begin()]];
}

std::shared_ptr<const ZoneRules> installed_zone(const std::string& lower_case_name) {
  const auto found = zone_files().find(lower_case_name);
  return found == zone_files().end() ? nullptr : found->second.rules();
}

std::shared_ptr<const ZoneDatabase> installed_zones() {
  static const auto database = [] {
    ZoneDatabase all;
    for (const auto& [name, file] : zone_files()) {
      if (file.rules()) all.zones.emplace(name, file.rules());
    }
    return std::make_shared<const ZoneDatabase>(std::move(all));
  }();
  return database;
}

}  // namespace weir
