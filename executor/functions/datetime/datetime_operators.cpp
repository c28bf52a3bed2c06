#include "executor/functions/datetime/datetime_fields.h"

namespace weir {
namespace {

using namespace type_ids;

void add_date_operators(Registry& registry) {
  const RowLoop sum = loop_over([](int64_t a, int64_t b) { return checked_date(Int128{a} + b); });
  registry.add("+", {kDate, kInteger}, kDate, sum);
  registry.add("+", {kInteger, kDate}, kDate, sum);
  registry.add("-", {kDate, kInteger}, kDate,
               [](int64_t date, int64_t days) { return checked_date(Int128{date} - days); });
  registry.add("-", {kDate, kDate}, kInteger, [](int64_t a, int64_t b) noexcept { return a - b; });
}

void add_shifts(Registry& registry, TypeId type) {
  const TypeId result = type == kDate ? kTimestamp : type;
  const auto shift = [type](RowContext& context, int64_t time, const Interval& by) {
    if (type == kTimestampTz) return add_interval(time, by, context.zone);
    return add_interval(type == kDate ? time * kMicrosPerDay : time, by);
  };
  registry.add("+", {type, kInterval}, result, shift);
  registry.add(
      "+", {kInterval, type}, result,
      [shift](RowContext& context, const Interval& by, int64_t time) { return shift(context, time, by); });
  registry.add("-", {type, kInterval}, result,
               [shift](RowContext& context, int64_t time, const Interval& by) {
                 return shift(context, time, negate(by));
               });
}

void add_interval_operators(Registry& registry) {
  registry.add("-", {kInterval}, kInterval, [](const Interval& a) { return negate(a); });
  registry.add("+", {kInterval, kInterval}, kInterval,
               [](const Interval& a, const Interval& b) { return add(a, b); });
  registry.add("-", {kInterval, kInterval}, kInterval,
               [](const Interval& a, const Interval& b) { return subtract(a, b); });
  registry.add("*", {kInterval, kDouble}, kInterval,
               [](const Interval& a, double b) { return multiply(a, b); });
  registry.add("*", {kDouble, kInterval}, kInterval,
               [](double a, const Interval& b) { return multiply(b, a); });
  registry.add("/", {kInterval, kDouble}, kInterval,
               [](const Interval& a, double b) { return divide(a, b); });
}

// Subtracts field by field. A borrowed month has the length of the earlier time's month.
Interval age(const WallTime& later, const WallTime& earlier) {
  if (later.local < earlier.local) return negate(age(earlier, later));
  const CivilDate to = later.civil();
  const CivilDate from = earlier.civil();
  const int64_t micros = floor_mod(later.local, kMicrosPerDay) - floor_mod(earlier.local, kMicrosPerDay);
  const int days = to.day - from.day - static_cast<int>(micros < 0);
  const int64_t months = (to.year - from.year) * 12 + to.month - from.month - static_cast<int>(days < 0);
  return checked_interval(months, days < 0 ? days + days_in_month(from.year, from.month) : days,
                          floor_mod(micros, kMicrosPerDay));
}

}  // namespace

void add_datetime_operators(Registry& registry) {
  add_date_operators(registry);
  for (const TypeId type : {kDate, kTimestamp, kTimestampTz}) add_shifts(registry, type);
  for (const TypeId type : {kTimestamp, kTimestampTz}) {
    registry.add("-", {type, type}, kInterval, timestamp_difference);
    registry.add("age", {type, type}, kInterval, [type](RowContext& context, int64_t a, int64_t b) {
      return age({a, type, context.zone}, {b, type, context.zone});
    });
  }
  add_interval_operators(registry);
}

}  // namespace weir
