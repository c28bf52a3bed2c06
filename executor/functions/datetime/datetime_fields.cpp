#include "executor/functions/datetime/datetime_fields.h"

#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/time/time_names.h"
#include "common/types/decimal.h"

// extract, date_part and date_trunc.
namespace weir {
namespace {

using namespace type_ids;

// The fields that are not units of time, and so cannot be truncated to.
enum class Derived : uint8_t {
  Epoch,
  DayOfWeek,
  IsoDayOfWeek,
  DayOfYear,
  IsoYear,
  Zone,
  ZoneHour,
  ZoneMinute,
};

constexpr std::array<std::string_view, 8> kDerivedNames = {
    "epoch", "dow", "isodow", "doy", "isoyear", "timezone", "timezone_hour", "timezone_minute"};

struct TimeField {
  [[noreturn]] void throw_unsupported(Type type) const {
    throw SqlError(sqlstate::kNotSupported, "unit \"{}\" not supported for type {}", name, type.name());
  }

  std::string name;
  std::optional<TimeUnit> unit;
  Derived derived;  // if there is no unit
};

TimeField field_named(std::string_view text) {
  const std::string name = ascii_lower(text);
  if (const std::optional<TimeUnit> unit = time_unit_named(name)) return {name, unit};
  for (size_t i = 0; i < kDerivedNames.size(); ++i) {
    if (name == kDerivedNames[i]) return {name, std::nullopt, static_cast<Derived>(i)};
  }
  throw SqlError(sqlstate::kInvalidParameter, "unit {} not recognized", quote_input(name))
      .with_hint("Units include second, minute, hour, day, week, month, quarter and year.");
}

// Extracts a unit of an hour or less from a time of day, or from an interval's time.
Decimal clock_field(TimeUnit unit, int64_t micros) {
  switch (unit) {
    case TimeUnit::Microsecond: return {micros % kMicrosPerMinute, 0};
    case TimeUnit::Millisecond: return {micros % kMicrosPerMinute, 3};
    case TimeUnit::Second: return {micros % kMicrosPerMinute, 6};
    case TimeUnit::Minute: return {micros / kMicrosPerMinute % 60, 0};
    default: return {micros / kMicrosPerHour, 0};
  }
}

int64_t calendar_field(TimeUnit unit, int64_t date) {
  const CivilDate civil = civil_from_days(date);
  switch (unit) {
    case TimeUnit::Day: return civil.day;
    case TimeUnit::Week: return iso_week(date);
    case TimeUnit::Month: return civil.month;
    case TimeUnit::Quarter: return (civil.month + 2) / 3;
    case TimeUnit::Decade: return floor_div(civil.year, 10);
    default: return era_count(civil.year, length_of(unit).months / 12);
  }
}

Decimal extract(const TimeField& field, const WallTime& time, TypeId type) {
  if (field.unit) {
    if (*field.unit > TimeUnit::Hour) return {calendar_field(*field.unit, time.date()), 0};
    if (type == kDate) field.throw_unsupported(type);
    return clock_field(*field.unit, floor_mod(time.local, kMicrosPerDay));
  }
  if (field.derived >= Derived::Zone && type != kTimestampTz) field.throw_unsupported(type);
  switch (field.derived) {
    case Derived::Epoch:
      return type == kDate ? Decimal(time.utc() / kMicrosPerSecond, 0) : Decimal(time.utc(), 6);
    case Derived::DayOfWeek: return {day_of_week(time.date()), 0};
    case Derived::IsoDayOfWeek: return {iso_day_of_week(time.date()), 0};
    case Derived::DayOfYear: return {day_of_year(time.date()), 0};
    case Derived::IsoYear: return {era_count(iso_year(time.date())), 0};
    case Derived::Zone: return {time.offset / kMicrosPerSecond, 0};
    case Derived::ZoneHour: return clock_field(TimeUnit::Hour, time.offset);
    case Derived::ZoneMinute: break;
  }
  return clock_field(TimeUnit::Minute, time.offset);
}

Decimal extract(const TimeField& field, const Interval& interval) {
  if (!field.unit) {
    if (field.derived != Derived::Epoch) field.throw_unsupported(kInterval);
    // Here a year has 365.25 days, where span() gives it 360.
    return {interval.span() + Int128{interval.months / 12} * (21 * kMicrosPerDay / 4), 6};
  }
  if (*field.unit <= TimeUnit::Hour) return clock_field(*field.unit, interval.micros);
  switch (*field.unit) {
    case TimeUnit::Day: return {interval.days, 0};
    case TimeUnit::Week: field.throw_unsupported(kInterval);
    case TimeUnit::Month: return {interval.months % 12, 0};
    case TimeUnit::Quarter: return {interval.months % 12 / 3 + 1, 0};
    default: return {interval.months / length_of(*field.unit).months, 0};
  }
}

int64_t first_day(TimeUnit unit, int64_t date) {
  if (unit == TimeUnit::Day) return date;
  if (unit == TimeUnit::Week) return date + 1 - iso_day_of_week(date);
  const CivilDate civil = civil_from_days(date);
  // Centuries and millennia start with year 1, but decades with year 0.
  const int64_t origin = unit > TimeUnit::Decade ? 12 : 0;
  int64_t month = civil.year * 12 + civil.month - 1;
  month -= floor_mod(month - origin, length_of(unit).months);
  return days_from_civil({floor_div(month, 12), static_cast<int>(floor_mod(month, 12)) + 1, 1});
}

int64_t truncate(const TimeField& field, int64_t value, TypeId type, const TimeZone& zone) {
  if (!field.unit) field.throw_unsupported(type);
  const WallTime time(value, type, zone);
  // Subtracting from the UTC value keeps apart the two runs of an hour that repeats when clocks go back.
  if (*field.unit <= TimeUnit::Hour) return value - floor_mod(time.local, length_of(*field.unit).micros);
  const int64_t midnight = first_day(*field.unit, time.date()) * kMicrosPerDay;
  return checked_timestamp(type == kTimestampTz ? zone.to_utc(midnight) : midnight);
}

Interval truncate(const TimeField& field, const Interval& value) {
  if (!field.unit || field.unit == TimeUnit::Week) field.throw_unsupported(kInterval);
  const Interval unit = length_of(*field.unit);
  if (unit.months != 0) return {value.months - value.months % unit.months, 0, 0};
  return {value.months, value.days, unit.micros == 0 ? 0 : value.micros - value.micros % unit.micros};
}

void add_extract(Registry& registry, TypeId type) {
  DecodedArgument<field_named> field;
  registry.add("extract", {kText, type}, kNumeric,
               [field, type](RowContext& context, std::string_view name, int64_t value) mutable {
                 return extract(field(name), {value, type, context.zone}, type);
               });
  registry.add("date_part", {kText, type}, kDouble,
               [field, type](RowContext& context, std::string_view name, int64_t value) mutable {
                 // Unlike extract, date_part takes a date as its midnight.
                 const TypeId read_as = type == kDate ? kTimestamp : type;
                 return decimal_to_double(extract(field(name), {value, type, context.zone}, read_as));
               });
}

void add_date_trunc(Registry& registry) {
  DecodedArgument<field_named> field;
  for (const TypeId type : {kTimestamp, kTimestampTz}) {
    registry.add("date_trunc", {kText, type}, type,
                 [field, type](RowContext& context, std::string_view name, int64_t value) mutable {
                   return truncate(field(name), value, type, context.zone);
                 });
  }
  ZoneArgument zone;
  registry.add("date_trunc", {kText, kTimestampTz, kText}, kTimestampTz,
               [field, zone](RowContext& context, std::string_view name, int64_t value,
                             std::string_view zone_name) mutable {
                 return truncate(field(name), value, kTimestampTz, zone(context.zone, zone_name));
               });
  registry.add(
      "date_trunc", {kText, kInterval}, kInterval,
      [field](std::string_view name, const Interval& value) mutable { return truncate(field(name), value); });
}

}  // namespace

void add_datetime_fields(Registry& registry) {
  for (const TypeId type : {kDate, kTimestamp, kTimestampTz}) add_extract(registry, type);
  DecodedArgument<field_named> field;
  registry.add(
      "extract", {kText, kInterval}, kNumeric,
      [field](std::string_view name, const Interval& value) mutable { return extract(field(name), value); });
  registry.add("date_part", {kText, kInterval}, kDouble,
               [field](std::string_view name, const Interval& value) mutable {
                 return decimal_to_double(extract(field(name), value));
               });
  add_date_trunc(registry);
}

}  // namespace weir
