#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace weir {

// A time zone's offsets from UTC through all of time, as plain data that can be stored.
struct ZoneRules {
  // A span of time in which the clocks do not change.
  struct Period {
    static void fields(auto& self, auto&& field) {
      field(1, self.seconds), field(2, self.offset_seconds), field(3, self.abbreviation);
    }
    bool operator==(const Period&) const = default;

    int64_t seconds = 0;  // its length; the first period is counted from 1970, and the last has none
    int32_t offset_seconds = 0;
    std::string abbreviation;
  };

  static void fields(auto& self, auto&& field) {
    field(1, self.name), field(2, self.fixed_offset_micros), field(3, self.periods), field(4, self.sequence);
    field(5, self.repeats);
  }

  bool is_fixed() const { return sequence.empty(); }
  // Fills in `changes` and `local_changes`.
  void index_changes();
  // The period of an instant, and that of a wall clock's reading. Both are in seconds since 1970.
  const Period& at_utc(int64_t seconds) const { return period_at(changes, seconds); }
  const Period& at_local(int64_t seconds) const { return period_at(local_changes, seconds); }
  const Period& period_at(const std::vector<int64_t>& ends, int64_t seconds) const;

  std::string name;
  int64_t fixed_offset_micros = 0;
  std::vector<Period> periods;     // each once: most years are like some other
  std::vector<uint16_t> sequence;  // of `periods`, in the order of time
  bool repeats = false;            // its last 400 years come again for ever, as the calendar's do

  std::vector<int64_t> changes;        // when each period but the last ends
  std::vector<int64_t> local_changes;  // what the clocks are then set to
};

// Zones of the tz database, by the lower-case spelling of their names.
struct ZoneDatabase {
  std::map<std::string, std::shared_ptr<const ZoneRules>, std::less<>> zones;
};

// A zone of the machine's tz database, which is in $TZDIR or /usr/share/zoneinfo, or null. It is read once.
std::shared_ptr<const ZoneRules> installed_zone(const std::string& lower_case_name);
// All the zones of that database.
std::shared_ptr<const ZoneDatabase> installed_zones();

}  // namespace weir
