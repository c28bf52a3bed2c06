#include "executor/sketches/methods.h"

#include "common/limits.h"

namespace weir {

int64_t SketchSettings::integer(size_t place, std::string_view name, int64_t least, int64_t most,
                                int64_t absent) const {
  const int64_t value = place < values_.size() ? values_[place].as<int64_t>() : absent;
  if (value >= least && value <= most) return value;
  throw SqlError(sqlstate::kInvalidParameter, "{} {} is out of range", name, value)
      .with_hint(least == most       ? fmt::format("It must be {}.", least)
                 : most == INT64_MAX ? fmt::format("It must be at least {}.", least)
                                     : fmt::format("It must be from {} to {}.", least, most));
}

double SketchSettings::fraction(size_t place, std::string_view name, double absent, bool may_be_end) const {
  const double value = place < values_.size() ? values_[place].as<double>() : absent;
  if (may_be_end ? value >= 0 && value <= 1 : value > 0 && value < 1) return value;
  throw SqlError(sqlstate::kInvalidParameter, "{} {} is out of range", name, value)
      .with_hint(may_be_end ? "It must be from 0 to 1." : "It must be greater than 0 and less than 1.");
}

std::string_view SketchSettings::text(size_t place, std::string_view absent) const {
  return place < values_.size() ? values_[place].as<std::string>() : absent;
}

void SketchSettings::check_size(double bytes) {
  // A stored one has a header and a journal too.
  if (bytes <= limits::kSketchBytes - 8 * limits::kKiB) return;
  throw SqlError(sqlstate::kLimitExceeded,
                 "this sketch would take {:.0f} MiB, and the limit for one is {} MiB",
                 std::ceil(bytes / limits::kMiB), limits::kSketchBytes / limits::kMiB)
      .with_hint("Allow a greater error, or ask for fewer values.");
}

}  // namespace weir
