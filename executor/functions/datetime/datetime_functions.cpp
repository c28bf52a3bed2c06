#include "common/error.h"
#include "executor/functions/datetime/datetime_fields.h"

// Functions that make a date or timestamp from numbers, or move it to a bin or a zone.
namespace weir {
namespace {

using namespace type_ids;

int64_t make_date(int64_t year, int64_t month, int64_t day) {
  const CivilDate date{year < 0 ? year + 1 : year, static_cast<int>(month), static_cast<int>(day)};
  if (year == 0 || !is_valid(date)) {
    throw SqlError(sqlstate::kDatetimeOverflow, "date field value out of range: {}-{:02}-{:02}", year, month,
                   day);
  }
  return checked_date(days_from_civil(date));
}

int64_t make_timestamp(int64_t year, int64_t month, int64_t day, int64_t hour, int64_t minute,
                       double second) {
  const int64_t midnight = make_date(year, month, day) * kMicrosPerDay;
  if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60) {
    const int64_t time = hour * kMicrosPerHour + minute * kMicrosPerMinute + std::llrint(second * 1e6);
    if (time <= kMicrosPerDay) return checked_timestamp(midnight + time);
  }
  throw SqlError(sqlstate::kDatetimeOverflow, "time field value out of range: {}:{:02}:{:02}", hour, minute,
                 second);
}

int64_t from_epoch_seconds(double seconds) {
  constexpr double kBeyondAnyTimestamp = 1e13;
  if (std::isnan(seconds) || std::abs(seconds) > kBeyondAnyTimestamp) throw_datetime_overflow("timestamp");
  const double whole = std::floor(seconds);
  return checked_timestamp(Int128{std::llrint(whole)} * kMicrosPerSecond +
                           std::llrint((seconds - whole) * 1e6));
}

int64_t date_bin(const Interval& stride, int64_t time, int64_t origin) {
  if (stride.months != 0) {
    throw SqlError(sqlstate::kNotSupported,
                   "timestamps cannot be binned into intervals containing months or years")
        .with_hint("Use date_trunc.");
  }
  if (stride.span() <= 0) throw SqlError(sqlstate::kDatetimeOverflow, "stride must be greater than zero");
  const int64_t micros = checked_interval(0, 0, stride.span()).micros;
  return checked_timestamp(Int128{time} -
                           floor_mod(checked_interval(0, 0, Int128{time} - origin).micros, micros));
}

int64_t zone_offset(const Interval& offset) {
  if (offset.months == 0 && offset.days == 0) return offset.micros;
  throw SqlError(sqlstate::kInvalidParameter, "an interval time zone must not include months or days");
}

// timezone(zone, x) is x AT TIME ZONE zone.
void add_zone_conversions(Registry& registry) {
  ZoneArgument zone;
  registry.add("timezone", {kText, kTimestampTz}, kTimestamp,
               [zone](RowContext& context, std::string_view name, int64_t utc) mutable {
                 return checked_timestamp(zone(context.zone, name).to_local(utc));
               });
  registry.add("timezone", {kText, kTimestamp}, kTimestampTz,
               [zone](RowContext& context, std::string_view name, int64_t local) mutable {
                 return checked_timestamp(zone(context.zone, name).to_utc(local));
               });
  registry.add("timezone", {kInterval, kTimestampTz}, kTimestamp, [](const Interval& offset, int64_t utc) {
    return checked_timestamp(Int128{utc} + zone_offset(offset));
  });
  registry.add("timezone", {kInterval, kTimestamp}, kTimestampTz, [](const Interval& offset, int64_t local) {
    return checked_timestamp(Int128{local} - zone_offset(offset));
  });
}

}  // namespace

void add_datetime_functions(Registry& registry) {
  add_datetime_operators(registry);
  add_datetime_fields(registry);
  add_datetime_patterns(registry);
  add_zone_conversions(registry);
  registry.add("make_date", {kInteger, kInteger, kInteger}, kDate, make_date);
  registry.add("make_timestamp", {kInteger, kInteger, kInteger, kInteger, kInteger, kDouble}, kTimestamp,
               make_timestamp);
  registry.add("to_timestamp", {kDouble}, kTimestampTz, from_epoch_seconds);
  for (const TypeId type : {kTimestamp, kTimestampTz}) {
    registry.add("date_bin", {kInterval, type, type}, type, date_bin);
  }
}

}  // namespace weir
