#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/time/datetime.h"
#include "executor/functions/registry.h"

// What the date and time functions share.
namespace weir {

// Caches the decoded form of a text argument, since a field name, pattern or zone is nearly always a
// constant.
template <auto kDecode>
class DecodedArgument {
 public:
  const auto& operator()(std::string_view text) {
    if (!value_ || text != text_) {
      value_ = kDecode(text);
      text_ = text;
    }
    return *value_;
  }

 private:
  std::string text_;
  std::optional<decltype(kDecode(""))> value_;
};

// The zone that an argument names, by the rules that the call carries. It is looked up when the name changes.
class ZoneArgument {
 public:
  const TimeZone& operator()(const TimeZone& of_call, std::string_view name) {
    if (name_ != name) {
      zone_ = of_call.other(name);
      name_ = name;
    }
    return zone_;
  }

 private:
  std::optional<std::string> name_;
  TimeZone zone_;
};

// A DATE, TIMESTAMP or TIMESTAMPTZ as a wall clock shows it.
struct WallTime {
  WallTime(int64_t value, TypeId type, const TimeZone& zone) : local(value) {
    if (type == TypeId::Date) local *= kMicrosPerDay;
    if (type == TypeId::TimestampTz) {
      local = zone.to_local(value);
      offset = local - value;
    }
  }

  int64_t utc() const { return local - offset; }
  int64_t date() const { return date_of(local); }
  CivilDate civil() const { return civil_from_days(date()); }
  TimeOfDay time() const { return time_of(local); }

  int64_t local;
  int64_t offset = 0;
};

// Monday is 1.
constexpr int iso_day_of_week(int64_t date) { return (day_of_week(date) + 6) % 7 + 1; }
constexpr int64_t day_of_year(int64_t date) {
  return date - days_from_civil({civil_from_days(date).year, 1, 1}) + 1;
}

// An ISO week belongs to the year of its Thursday.
constexpr int64_t thursday_of_week(int64_t date) { return date + 4 - iso_day_of_week(date); }
constexpr int64_t iso_year(int64_t date) { return civil_from_days(thursday_of_week(date)).year; }
constexpr int64_t iso_week(int64_t date) { return (day_of_year(thursday_of_week(date)) + 6) / 7; }

// Counts years, or spans of them such as centuries, as people do: 1 BC is -1, and there is no 0.
constexpr int64_t era_count(int64_t year, int64_t span = 1) {
  return floor_div(year - 1, span) + static_cast<int64_t>(year > 0);
}

void add_datetime_operators(Registry& registry);
void add_datetime_fields(Registry& registry);
void add_datetime_patterns(Registry& registry);

}  // namespace weir
