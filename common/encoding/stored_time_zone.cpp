// TimeZone's save and load. They are here since this folder uses common/time, and not the other way round.

#include <algorithm>

#include "common/encoding/tagged.h"
#include "common/strings.h"
#include "common/time/time_zone.h"
#include "common/time/zone_rules.h"

namespace weir {
namespace {

struct StoredZone {
  static void fields(auto& self, auto&& field) { field(1, self.rules), field(2, self.others); }

  std::optional<ZoneRules> rules;  // none for UTC
  std::vector<ZoneRules> others;
};

std::shared_ptr<const ZoneRules> checked_rules(ZoneRules rules, const ByteReader& in) {
  constexpr int64_t kLongestPeriod = int64_t{1} << 40;
  const auto exists = [&](size_t period) { return period < rules.periods.size(); };
  const auto is_plausible = [&](const ZoneRules::Period& period) {
    return period.seconds > -kLongestPeriod && period.seconds < kLongestPeriod;
  };
  in.require(std::ranges::all_of(rules.sequence, exists) &&
             std::ranges::all_of(rules.periods, is_plausible) &&
             (!rules.repeats || rules.sequence.size() > 1));
  rules.index_changes();
  return std::make_shared<const ZoneRules>(std::move(rules));
}

}  // namespace

void TimeZone::save(ByteWriter& out) const {
  StoredZone stored;
  if (rules_) stored.rules = *rules_;
  if (others_) {
    for (const auto& [name, rules] : others_->zones) stored.others.push_back(*rules);
  }
  encode(out, stored);
}

TimeZone TimeZone::load(ByteReader& in) {
  auto stored = decode<StoredZone>(in);
  TimeZone zone;
  if (stored.rules) zone.rules_ = checked_rules(std::move(*stored.rules), in);
  ZoneDatabase others;
  for (ZoneRules& rules : stored.others) {
    const std::string name = ascii_lower(rules.name);
    others.zones[name] = checked_rules(std::move(rules), in);
  }
  if (!others.zones.empty()) zone.others_ = std::make_shared<const ZoneDatabase>(std::move(others));
  return zone;
}

}  // namespace weir
