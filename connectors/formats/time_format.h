#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/options/options.h"
#include "common/time/time_zone.h"
#include "common/types/types.h"

namespace weir {

// A declared spelling of times other than ISO 8601: a count since 1970, or a strptime pattern.
class TimeFormat {
 public:
  // Nothing if the option is not given.
  static std::optional<TimeFormat> from_option(OptionReader& options, std::string_view name);

  // A DATE, TIMESTAMP or TIMESTAMPTZ, from text that is followed by padding.
  // `zone` is that of a TIMESTAMPTZ whose text does not say.
  int64_t parse(std::string_view text, TypeId type, const TimeZone& zone) const;
  bool is_date_pattern() const;

 private:
  int64_t parse_count(std::string_view text) const;
  int64_t parse_pattern(std::string_view text) const;
  bool has_any(std::initializer_list<std::string_view> directives) const;
  SqlError mismatch() const;

  std::string declared_;  // the option, for messages
  std::string pattern_;
  int64_t unit_micros_ = 0;  // of a count; 0 for a pattern
  bool is_absolute_ = true;
};

}  // namespace weir
