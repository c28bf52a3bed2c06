#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace weir {

// A zone of the tz database, or a fixed offset. Cheap to copy. Times are microseconds since 1970.
class TimeZone {
 public:
  // UTC, for which conversions cost nothing.
  TimeZone() = default;
  // Takes what PostgreSQL's SET TimeZone takes, in any letter case; throws for an unknown name.
  static TimeZone named(std::string_view name);

  std::string name() const;
  int64_t to_local(int64_t utc) const { return rules_ ? utc + offset_micros(utc) : utc; }
  // A local time that is skipped or repeated is settled as PostgreSQL settles it.
  int64_t to_utc(int64_t local) const;

 private:
  struct Rules;

  int64_t offset_micros(int64_t utc) const;

  std::shared_ptr<const Rules> rules_;
};

}  // namespace weir
