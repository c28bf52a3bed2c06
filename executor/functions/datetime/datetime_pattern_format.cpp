#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/time/time_names.h"
#include "common/types/decimal.h"
#include "executor/functions/datetime/datetime_pattern.h"

namespace weir {
namespace {

using enum PatternField;

int64_t shown_year(int64_t year, int width) {
  const int64_t count = std::abs(era_count(year));
  return width == 4 ? count : count % static_cast<int64_t>(kPowersOfTen[width]);
}

int64_t number_of(const PatternItem& item, const WallTime& time) {
  switch (item.field) {
    case ZoneHour: return time_of(std::abs(time.offset)).hour;
    case ZoneMinute: return time_of(std::abs(time.offset)).minute;
    case Year: return shown_year(time.civil().year, item.width);
    case IsoYear: return shown_year(iso_year(time.date()), item.width);
    case Century: return era_count(time.civil().year, 100);
    case Quarter: return (time.civil().month + 2) / 3;
    case Month: return time.civil().month;
    case IsoWeek: return iso_week(time.date());
    case WeekOfYear: return (day_of_year(time.date()) + 6) / 7;
    case WeekOfMonth: return (time.civil().day + 6) / 7;
    case DayOfYear: return day_of_year(time.date());
    case Day: return time.civil().day;
    case DayOfWeek: return day_of_week(time.date()) + 1;
    case IsoDayOfWeek: return iso_day_of_week(time.date());
    case JulianDay: return time.date() - kMinDate;
    case Hour24: return time.time().hour;
    case Hour12: return (time.time().hour + 11) % 12 + 1;
    case Minute: return time.time().minute;
    case Second: return time.time().second;
    case SecondOfDay: return floor_mod(time.local, kMicrosPerDay) / kMicrosPerSecond;
    case Fraction: return time.time().micros / static_cast<int64_t>(kPowersOfTen[6 - item.width]);
    default: WEIR_UNREACHABLE();
  }
}

std::string_view ordinal_suffix(int64_t number) {
  constexpr std::array kSuffixes = {"th", "st", "nd", "rd"};
  const int64_t last_two = std::abs(number) % 100;
  return kSuffixes[last_two / 10 == 1 || last_two % 10 > 3 ? 0 : last_two % 10];
}

void append_numeric(const PatternItem& item, const WallTime& time, std::string& out) {
  const int64_t number = number_of(item, time);
  if (item.field == ZoneHour) out += time.offset < 0 ? '-' : '+';
  append_number(number, out, item.padded || item.field == Fraction ? item.width : 1);
  if (item.ordinal_case == 't') out += ordinal_suffix(number);
  if (item.ordinal_case == 'T') out += ascii_upper(ordinal_suffix(number));
}

// Appends a word in the keyword's letter case: MON, Mon or mon.
void append_word(const PatternItem& item, std::string_view word, std::string& out) {
  if (item.text[0] >= 'a') {
    out += ascii_lower(word);
  } else if (item.text[1] < 'a') {
    out += ascii_upper(word);
  } else {
    out += word;
  }
}

void append_name(const PatternItem& item, std::string_view name, std::string& out) {
  name = name.substr(0, item.width);
  append_word(item, name, out);
  if (item.padded) out.append(item.width - name.size(), ' ');
}

// Appends two letters such as AM, each with a full stop if the keyword has them.
void append_initials(const PatternItem& item, std::string_view letters, std::string& out) {
  const std::array dotted = {letters[0], '.', letters[1], '.'};
  append_word(item, item.width == 2 ? letters : std::string_view(dotted.data(), dotted.size()), out);
}

}  // namespace

void format_with_pattern(const WallTime& time, const TimeZone* zone, const DatetimePattern& pattern,
                         std::string& out) {
  for (const PatternItem& item : pattern) {
    switch (item.field) {
      case Literal: out += item.text; break;
      case MonthName: append_name(item, kMonthNames[time.civil().month - 1], out); break;
      case DayName: append_name(item, kWeekdayNames[day_of_week(time.date())], out); break;
      case Meridiem: append_initials(item, time.time().hour < 12 ? "AM" : "PM", out); break;
      case Era: append_initials(item, time.civil().year > 0 ? "AD" : "BC", out); break;
      case ZoneName: append_word(item, zone ? zone->abbreviation(time.utc()) : "", out); break;
      case ZoneOffset: format_utc_offset(time.offset - time.offset % kMicrosPerMinute, out); break;
      default: append_numeric(item, time, out);
    }
  }
}

}  // namespace weir
