#include "common/time/time_names.h"

#include "common/strings.h"
#include "common/time/datetime.h"

namespace weir {
namespace {

struct Unit {
  Interval length;
  std::array<std::string_view, 7> names;
};

// In the order of TimeUnit.
constexpr Unit kUnits[] = {
    {{0, 0, 1}, {"microsecond", "microseconds", "us", "usec", "usecs", "usecond", "useconds"}},
    {{0, 0, 1000}, {"millisecond", "milliseconds", "ms", "msec", "msecs", "msecond", "mseconds"}},
    {{0, 0, kMicrosPerSecond}, {"second", "seconds", "s", "sec", "secs"}},
    {{0, 0, kMicrosPerMinute}, {"minute", "minutes", "m", "min", "mins"}},
    {{0, 0, kMicrosPerHour}, {"hour", "hours", "h", "hr", "hrs"}},
    {{0, 1, 0}, {"day", "days", "d"}},
    {{0, 7, 0}, {"week", "weeks", "w"}},
    {{1, 0, 0}, {"month", "months", "mon", "mons"}},
    {{3, 0, 0}, {"quarter", "quarters", "qtr"}},
    {{12, 0, 0}, {"year", "years", "y", "yr", "yrs"}},
    {{120, 0, 0}, {"decade", "decades", "dec", "decs"}},
    {{1200, 0, 0}, {"century", "centuries", "c", "cent"}},
    {{12'000, 0, 0}, {"millennium", "millennia", "millenniums", "mil", "mils"}},
};

}  // namespace

std::optional<int> find_name(std::span<const std::string_view> names, std::string_view word) {
  if (word.size() < 3) return std::nullopt;
  for (size_t i = 0; i < names.size(); ++i) {
    if (equals_ignoring_case(word, names[i].substr(0, word.size()))) return static_cast<int>(i);
  }
  return std::nullopt;
}

std::optional<TimeUnit> time_unit_named(std::string_view word) {
  if (word.empty()) return std::nullopt;
  for (size_t i = 0; i < std::size(kUnits); ++i) {
    for (const std::string_view name : kUnits[i].names) {
      if (equals_ignoring_case(word, name)) return static_cast<TimeUnit>(i);
    }
  }
  return std::nullopt;
}

Interval length_of(TimeUnit unit) { return kUnits[static_cast<size_t>(unit)].length; }

}  // namespace weir
