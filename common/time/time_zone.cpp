#include "common/time/time_zone.h"

#include <cmath>

#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/time/datetime.h"
#include "common/time/zone_rules.h"
#include "common/types/decimal.h"

namespace weir {

namespace {

constexpr int64_t kOffsetLimitMicros = 16 * kMicrosPerHour;

struct Abbreviation {
  std::string_view name;
  int hours_east;
};

// Those that have one meaning nearly everywhere.
constexpr Abbreviation kAbbreviations[] = {
    {"GMT", 0},  {"WET", 0},  {"WEST", 1},  {"BST", 1},   {"CET", 1},  {"CEST", 2},  {"EET", 2},
    {"EEST", 3}, {"JST", 9},  {"AEST", 10}, {"AEDT", 11}, {"EST", -5}, {"EDT", -4},  {"CST", -6},
    {"CDT", -5}, {"MST", -7}, {"MDT", -6},  {"PST", -8},  {"PDT", -7}, {"HST", -10},
};

[[noreturn]] void throw_unknown_zone(std::string_view name) {
  throw SqlError(sqlstate::kInvalidParameter, "time zone {} not recognized", quote_input(name))
      .with_hint("Use a name from the tz database, such as 'Europe/Berlin'.");
}

}  // namespace

TimeZone TimeZone::fixed(std::string name, int64_t offset_micros) {
  TimeZone zone;
  zone.rules_ = std::make_shared<const ZoneRules>(ZoneRules{std::move(name), offset_micros});
  return zone;
}

TimeZone TimeZone::named(std::string_view name) {
  if (!scan_number(name)) return TimeZone().from_specification(name);
  // A bare number is hours east of Greenwich.
  const double seconds = std::rint(decimal_to_double(parse_decimal(name)) * 3600);
  if (std::abs(seconds) * kMicrosPerSecond >= kOffsetLimitMicros) throw_unknown_zone(name);
  const int64_t offset = static_cast<int64_t>(seconds) * kMicrosPerSecond;
  std::string label = "<";
  format_utc_offset(offset, label);
  format_utc_offset(-offset, label += '>');
  return fixed(std::move(label), offset);
}

TimeZone TimeZone::carrying(std::optional<std::string_view> name) const {
  TimeZone zone = *this;
  if (!name) {
    zone.others_ = installed_zones();
  } else if (auto rules = installed_zone(ascii_lower(*name))) {
    ZoneDatabase one;
    one.zones.emplace(ascii_lower(*name), std::move(rules));
    zone.others_ = std::make_shared<const ZoneDatabase>(std::move(one));
  }
  return zone;
}

TimeZone TimeZone::other(std::string_view name) const {
  for (const auto& [abbreviation, hours_east] : kAbbreviations) {
    if (equals_ignoring_case(name, abbreviation))
      return fixed(std::string(abbreviation), hours_east * kMicrosPerHour);
  }
  return from_specification(name);
}

TimeZone TimeZone::from_specification(std::string_view name) const {
  if (equals_ignoring_case(name, "UTC") || equals_ignoring_case(name, "Z")) return {};
  TimeZone zone;
  if (!others_) {
    zone.rules_ = installed_zone(ascii_lower(name));
  } else if (const auto found = others_->zones.find(ascii_lower(name)); found != others_->zones.end()) {
    zone.rules_ = found->second;
  }
  if (zone.rules_) return zone;
  // POSIX's form is a label and an offset west of Greenwich: GMT+02:00 is two hours behind UTC.
  TextScanner in(name);
  if (in.accept('<')) {
    in.take_while([](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '-' || c == ':'; });
    if (!in.accept('>')) throw_unknown_zone(name);
  } else if (const size_t label = in.letters().size(); label == 1 || label == 2) {
    throw_unknown_zone(name);
  }
  // An offset such as GMT+0200 is not POSIX's, and was surely meant as east.
  TextScanner hours = in;
  hours.sign();
  if (hours.digits().size() > 2) throw_unknown_zone(name);
  const std::optional<int64_t> west = parse_utc_offset(in.rest());
  if (!west) throw_unknown_zone(name);
  return fixed(ascii_upper(name), -*west);
}

std::string TimeZone::name() const { return rules_ ? rules_->name : "UTC"; }

std::string TimeZone::abbreviation(int64_t utc) const {
  if (!rules_) return "UTC";
  if (!rules_->is_fixed()) return rules_->at_utc(floor_div(utc, kMicrosPerSecond)).abbreviation;
  std::string label(TextScanner(rules_->name).letters());
  if (label.empty()) format_utc_offset(rules_->fixed_offset_micros, label);
  return label;
}

int64_t TimeZone::offset_micros(int64_t utc) const {
  if (rules_->is_fixed()) return rules_->fixed_offset_micros;
  return rules_->at_utc(floor_div(utc, kMicrosPerSecond)).offset_seconds * kMicrosPerSecond;
}

int64_t TimeZone::to_utc(int64_t local) const {
  if (!rules_) return local;
  if (rules_->is_fixed()) return local - rules_->fixed_offset_micros;
  // A skipped time is read by the offset before the change, and a repeated one by the offset after it.
  return local - rules_->at_local(floor_div(local, kMicrosPerSecond)).offset_seconds * kMicrosPerSecond;
}

std::optional<int64_t> parse_utc_offset(std::string_view text) {
  TextScanner in(text);
  const int sign = in.sign();
  std::string_view hours = in.digits();
  std::string_view minutes = "0";
  std::string_view seconds = "0";
  if (hours.size() > 2) {
    minutes = hours.substr(hours.size() - 2);
    hours.remove_suffix(2);
  } else if (in.accept(':')) {
    minutes = in.digits();
    if (in.accept(':')) seconds = in.digits();
  }
  int64_t total = 0;
  for (const std::string_view field : {hours, minutes, seconds}) {
    if (field.empty() || digits_value(field) >= 60) return std::nullopt;
    total = total * 60 + digits_value(field) * kMicrosPerSecond;
  }
  if (!in.at_end() || total >= kOffsetLimitMicros) return std::nullopt;
  return sign * total;
}

void format_utc_offset(int64_t micros, std::string& out) {
  out += micros < 0 ? '-' : '+';
  const TimeOfDay offset = time_of(std::abs(micros));
  append_number(offset.hour, out, 2);
  if (offset.minute != 0 || offset.second != 0) append_number(offset.minute, out += ':', 2);
  if (offset.second != 0) append_number(offset.second, out += ':', 2);
}

}  // namespace weir
