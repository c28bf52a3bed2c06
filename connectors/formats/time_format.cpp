#include "connectors/formats/time_format.h"

#include <cctz/time_zone.h>

#include <algorithm>

#include "common/strings.h"
#include "common/types/decimal.h"
#include "connectors/formats/fast_values.h"

namespace weir {

std::optional<TimeFormat> TimeFormat::from_option(OptionReader& options, std::string_view name) {
  const auto given = options.text(name);
  if (!given) return std::nullopt;
  TimeFormat format;
  format.declared_ = fmt::format("{} = {}", name, quote_literal(*given));
  if (*given == "epoch_s") format.unit_micros_ = kMicrosPerSecond;
  if (*given == "epoch_ms") format.unit_micros_ = 1000;
  if (*given == "epoch_us") format.unit_micros_ = 1;
  if (format.unit_micros_ != 0) return format;

  format.pattern_ = *given;
  // Python's spelling of fractional seconds, in cctz's.
  if (const size_t at = given->find("%S.%f"); at != std::string::npos) format.pattern_.replace(at, 5, "%E*S");
  if (const size_t at = format.pattern_.find("%f"); at != std::string::npos)
    format.pattern_.replace(at, 2, "%E*f");
  if (!format.has_any({"%Y", "%y", "%F", "%D", "%s"})) {
    throw options.invalid(name,
                          "It must be 'epoch_s', 'epoch_ms', 'epoch_us', or a strptime pattern with a year, "
                          "such as '%d/%m/%Y %H:%M'.");
  }
  if (format.has_any({"%Z"})) throw options.invalid(name, "A zone's abbreviation (%Z) is ambiguous; use %z.");
  format.is_absolute_ = format.has_any({"%z", "%:z", "%::z", "%:::z", "%Ez", "%E*z", "%s"});
  return format;
}

int64_t TimeFormat::parse(std::string_view text, TypeId type, const TimeZone& zone) const {
  const int64_t micros = unit_micros_ != 0 ? parse_count(text) : parse_pattern(text);
  if (type == TypeId::Date) return date_of(micros);
  return type == TypeId::TimestampTz && !is_absolute_ ? checked_timestamp(zone.to_utc(micros)) : micros;
}

bool TimeFormat::is_date_pattern() const {
  return !is_absolute_ && !has_any({"%H", "%I", "%k", "%l", "%R", "%T", "%r"});
}

int64_t TimeFormat::parse_count(std::string_view text) const {
  if (int64_t count = 0; read_integer(text, count)) return checked_timestamp(Int128{count} * unit_micros_);
  try {
    return checked_timestamp(decimal_to_int(multiply(parse_decimal(text), decimal_from_int(unit_micros_))));
  } catch (const SqlError&) {
    throw mismatch();
  }
}

int64_t TimeFormat::parse_pattern(std::string_view text) const {
  cctz::time_point<cctz::seconds> seconds;
  cctz::detail::femtoseconds fraction;
  // The public cctz::parse would overflow on a far year as it adds these two up.
  if (!cctz::detail::parse(pattern_, std::string(text), cctz::utc_time_zone(), &seconds, &fraction)) {
    throw mismatch();
  }
  // %Y takes any number of digits, and would read 03/04/25 as the year 25.
  if (seconds.time_since_epoch().count() < days_from_civil({100, 1, 1}) * 86'400) {
    throw mismatch().with_hint("A year of two digits is %y.");
  }
  return checked_timestamp(Int128{seconds.time_since_epoch().count()} * kMicrosPerSecond +
                           std::chrono::round<std::chrono::microseconds>(fraction).count());
}

bool TimeFormat::has_any(std::initializer_list<std::string_view> directives) const {
  return std::ranges::any_of(directives, [&](auto one) { return pattern_.find(one) != std::string::npos; });
}

SqlError TimeFormat::mismatch() const {
  return {sqlstate::kInvalidDatetime, "the value does not fit {}", declared_};
}

}  // namespace weir
