#pragma once

#include <cstdint>

#include "common/time/time_zone.h"
#include "common/types/scalars.h"

// The proleptic Gregorian calendar, and arithmetic on dates, timestamps and intervals.
// A date counts days, and a timestamp microseconds, since 1970. Overflow is error 22008.
// Their text forms are in datetime_text.h.
namespace weir {

inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;

// Division that rounds towards minus infinity. `b` must be positive.
constexpr int64_t floor_div(int64_t a, int64_t b) { return a / b - static_cast<int64_t>(a % b < 0); }
constexpr int64_t floor_mod(int64_t a, int64_t b) { return a % b + (a % b < 0 ? b : 0); }

struct CivilDate {
  int64_t year;  // 0 is 1 BC
  int month;     // from 1
  int day;       // from 1
};

struct TimeOfDay {
  int hour;
  int minute;
  int second;
  int micros;
};

constexpr int days_in_month(int64_t year, int month) {
  if (month == 2) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

constexpr bool is_valid(const CivilDate& date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         date.day <= days_in_month(date.year, date.month);
}

// Both conversions count years from March, which puts the leap day last, in cycles of 400 years.
inline constexpr int64_t kDaysPer400Years = 146'097;
inline constexpr int64_t kDaysFromMarchOfYear0 = 719'468;

constexpr int64_t days_from_civil(const CivilDate& date) {
  const int64_t year = date.year - static_cast<int64_t>(date.month <= 2);
  const int64_t year_of_cycle = floor_mod(year, 400);
  const int day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
  return floor_div(year, 400) * kDaysPer400Years + year_of_cycle * 365 + year_of_cycle / 4 -
         year_of_cycle / 100 + day_of_year - kDaysFromMarchOfYear0;
}

constexpr CivilDate civil_from_days(int64_t days) {
  const int64_t quarter_days = 4 * (days + kDaysFromMarchOfYear0) + 3;
  const int64_t century = floor_div(quarter_days, kDaysPer400Years);
  const auto in_century = static_cast<uint32_t>(quarter_days - century * kDaysPer400Years) | 3U;
  const uint32_t fifths = 5 * (in_century % 1461 / 4) + 2;
  const auto month = static_cast<int>((fifths / 153 + 2) % 12 + 1);
  return {century * 100 + in_century / 1461 + static_cast<int64_t>(month <= 2), month,
          static_cast<int>(fifths % 153 / 5 + 1)};
}

constexpr int64_t date_of(int64_t timestamp) { return floor_div(timestamp, kMicrosPerDay); }

constexpr TimeOfDay time_of(int64_t timestamp) {
  const int64_t micros = floor_mod(timestamp, kMicrosPerDay);
  const auto seconds = static_cast<int>(micros / kMicrosPerSecond);
  return {seconds / 3600, seconds / 60 % 60, seconds % 60, static_cast<int>(micros % kMicrosPerSecond)};
}

// Sunday is 0.
constexpr int day_of_week(int64_t date) { return static_cast<int>(floor_mod(date + 4, 7)); }

// Dates and timestamps have one range, so each date has a midnight: date * kMicrosPerDay.
inline constexpr int64_t kMinDate = days_from_civil({-4713, 11, 24});
inline constexpr int64_t kMaxDate = days_from_civil({294'245, 12, 31});
inline constexpr int64_t kMinTimestamp = kMinDate * kMicrosPerDay;
inline constexpr int64_t kMaxTimestamp = (kMaxDate + 1) * kMicrosPerDay - 1;

// Throws "<what> out of range".
[[noreturn]] void throw_datetime_overflow(const char* what);

inline int64_t checked_date(Int128 days) {
  if (days < kMinDate || days > kMaxDate) throw_datetime_overflow("date");
  return static_cast<int64_t>(days);
}

inline int64_t checked_timestamp(Int128 micros) {
  if (micros < kMinTimestamp || micros > kMaxTimestamp) throw_datetime_overflow("timestamp");
  return static_cast<int64_t>(micros);
}

Interval checked_interval(Int128 months, Int128 days, Int128 micros);

// Months and days move the local date in `zone`, which for a TIMESTAMP is UTC.
int64_t add_interval(int64_t timestamp, const Interval& interval, const TimeZone& zone = {});
int64_t subtract_interval(int64_t timestamp, const Interval& interval, const TimeZone& zone = {});
// a - b, in days of 24 hours and a rest.
Interval timestamp_difference(int64_t a, int64_t b);

Interval negate(const Interval& a);
Interval add(const Interval& a, const Interval& b);
Interval subtract(const Interval& a, const Interval& b);
// A fraction of a month becomes days, and a fraction of a day time.
Interval multiply(const Interval& a, double factor);
Interval divide(const Interval& a, double divisor);

}  // namespace weir
