#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "executor/functions/datetime/datetime_fields.h"

// The patterns of to_char, to_timestamp and to_date, such as 'YYYY-MM-DD HH24:MI'.
namespace weir {

enum class PatternField : uint8_t {
  Literal,
  // Words
  MonthName,
  DayName,
  Meridiem,
  Era,
  ZoneName,
  ZoneOffset,
  // Numbers
  ZoneHour,
  ZoneMinute,
  Year,
  IsoYear,
  Century,
  Quarter,
  Month,
  IsoWeek,
  WeekOfYear,
  WeekOfMonth,
  DayOfYear,
  Day,
  DayOfWeek,
  IsoDayOfWeek,
  JulianDay,
  Hour24,
  Hour12,
  Minute,
  Second,
  SecondOfDay,
  Fraction,
};

struct PatternItem {
  bool is_number() const { return field >= PatternField::ZoneHour; }

  PatternField field;
  int width;
  std::string text;       // a literal's text, or the keyword as spelt, which sets a word's letter case
  bool padded = true;     // false after FM
  char ordinal_case = 0;  // 'T' before TH, 't' before th
};

using DatetimePattern = std::vector<PatternItem>;

DatetimePattern compile_datetime_pattern(std::string_view text);

// `zone` is nullptr for a time that has none. Appends to `out`.
void format_with_pattern(const WallTime& time, const TimeZone* zone, const DatetimePattern& pattern,
                         std::string& out);

struct ParsedTime {
  int64_t local;
  std::optional<int64_t> offset;
};

ParsedTime parse_with_pattern(std::string_view text, const DatetimePattern& pattern);

}  // namespace weir
