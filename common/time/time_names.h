#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "common/types/scalars.h"

// The words for months, weekdays and units of time. Look-ups ignore letter case.
namespace weir {

inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> kWeekdayNames = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

// The index of the name of which `word` is the whole, or a prefix of three letters or more.
std::optional<int> find_name(std::span<const std::string_view> names, std::string_view word);

enum class TimeUnit : uint8_t {
  Microsecond,
  Millisecond,
  Second,
  Minute,
  Hour,
  Day,
  Week,
  Month,
  Quarter,
  Year,
  Decade,
  Century,
  Millennium,
};

// Takes PostgreSQL's spellings, such as "minute", "minutes", "min" and "m".
std::optional<TimeUnit> time_unit_named(std::string_view word);
// Only one of the interval's fields is not zero.
Interval length_of(TimeUnit unit);

}  // namespace weir
