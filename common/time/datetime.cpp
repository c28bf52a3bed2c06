#include "common/time/datetime.h"

#include <algorithm>

#include "common/error.h"
#include "common/types/constrain.h"

namespace weir {
namespace {

// The same day of another month, or that month's last day.
int64_t add_months(int64_t timestamp, int64_t months) {
  const CivilDate from = civil_from_days(date_of(timestamp));
  const int64_t month_number = from.year * 12 + from.month - 1 + months;
  CivilDate to{floor_div(month_number, 12), static_cast<int>(floor_mod(month_number, 12)) + 1};
  to.day = std::min(from.day, days_in_month(to.year, to.month));
  return checked_timestamp(Int128{days_from_civil(to)} * kMicrosPerDay + floor_mod(timestamp, kMicrosPerDay));
}

Int128 whole_part(double value) {
  constexpr double kBeyondAnyField = 1e19;
  if (std::isnan(value) || std::abs(value) > kBeyondAnyField) throw_datetime_overflow("interval");
  return static_cast<Int128>(value);
}

double round_to_millionths(double value) { return std::rint(value * 1e6) / 1e6; }

// Hands each field's fraction down to the next. Rounding on the way keeps a third of 3 days at 1 day.
Interval from_fractional(double months, double days, double micros) {
  constexpr double kSecondsPerDay = 86'400;
  const double month_days = round_to_millionths((months - std::trunc(months)) * 30);
  const double day_fractions = days - std::trunc(days) + month_days - std::trunc(month_days);
  const double seconds = round_to_millionths(day_fractions * kSecondsPerDay);
  const double carried_days = std::trunc(seconds / kSecondsPerDay);
  return checked_interval(whole_part(months),
                          whole_part(std::trunc(days) + std::trunc(month_days) + carried_days),
                          whole_part(std::rint(micros + (seconds - carried_days * kSecondsPerDay) * 1e6)));
}

}  // namespace

void throw_datetime_overflow(const char* what) {
  throw SqlError(sqlstate::kDatetimeOverflow, "{} out of range", what);
}

Interval checked_interval(Int128 months, Int128 days, Int128 micros) {
  const Interval result{static_cast<int32_t>(months), static_cast<int32_t>(days),
                        static_cast<int64_t>(micros)};
  if (result.months != months || result.days != days || result.micros != micros) {
    throw_datetime_overflow("interval");
  }
  return result;
}

int64_t add_interval(int64_t timestamp, const Interval& interval, const TimeZone& zone) {
  if (interval.months != 0) timestamp = zone.to_utc(add_months(zone.to_local(timestamp), interval.months));
  if (interval.days != 0) {
    timestamp =
        zone.to_utc(checked_timestamp(zone.to_local(timestamp) + Int128{interval.days} * kMicrosPerDay));
  }
  return checked_timestamp(Int128{timestamp} + interval.micros);
}

int64_t subtract_interval(int64_t timestamp, const Interval& interval, const TimeZone& zone) {
  return add_interval(timestamp, negate(interval), zone);
}

Interval timestamp_difference(int64_t a, int64_t b) {
  const int64_t micros = checked_interval(0, 0, Int128{a} - b).micros;
  return {0, static_cast<int32_t>(micros / kMicrosPerDay), micros % kMicrosPerDay};
}

Interval negate(const Interval& a) { return subtract(Interval{}, a); }

Interval add(const Interval& a, const Interval& b) {
  return checked_interval(Int128{a.months} + b.months, Int128{a.days} + b.days, Int128{a.micros} + b.micros);
}

Interval subtract(const Interval& a, const Interval& b) {
  return checked_interval(Int128{a.months} - b.months, Int128{a.days} - b.days, Int128{a.micros} - b.micros);
}

Interval multiply(const Interval& a, double factor) {
  return from_fractional(a.months * factor, a.days * factor, static_cast<double>(a.micros) * factor);
}

Interval divide(const Interval& a, double divisor) {
  if (divisor == 0) throw_zero_divisor();
  return from_fractional(a.months / divisor, a.days / divisor, static_cast<double>(a.micros) / divisor);
}

}  // namespace weir
