#include "common/time/time_zone.h"

#include <cctz/time_zone.h>

#include <filesystem>
#include <map>

#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/time/datetime.h"
#include "common/types/decimal.h"

namespace weir {

struct TimeZone::Rules {
  std::string name;
  int64_t fixed_offset_micros = 0;
  std::optional<cctz::time_zone> database_zone;
};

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

// The tz database's names, by their lower-case spelling. A user's text only ever picks one of them.
const std::map<std::string, std::string>& database_names() {
  static const auto names = [] {
    const std::filesystem::path root = "/usr/share/zoneinfo";
    std::map<std::string, std::string> found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
      const std::string name = entry.path().lexically_relative(root);
      // Tables, "localtime" and the leap-second variants start in lower case.
      if (name[0] < 'a' && entry.is_regular_file()) found.emplace(ascii_lower(name), name);
    }
    return found;
  }();
  return names;
}

auto instant_of(int64_t utc) {
  return cctz::time_point<cctz::seconds>(cctz::seconds(floor_div(utc, kMicrosPerSecond)));
}

[[noreturn]] void throw_unknown_zone(std::string_view name) {
  throw SqlError(sqlstate::kInvalidParameter, "time zone {} not recognized", quote_input(name))
      .with_hint("Use a name from the tz database, such as 'Europe/Berlin'.");
}

}  // namespace

TimeZone::TimeZone(Rules rules) : rules_(std::make_shared<const Rules>(std::move(rules))) {}

TimeZone TimeZone::named(std::string_view name) {
  if (!scan_number(name)) return from_specification(name);
  // A bare number is hours east of Greenwich.
  const double seconds = std::rint(decimal_to_double(parse_decimal(name)) * 3600);
  if (std::abs(seconds) * kMicrosPerSecond >= kOffsetLimitMicros) throw_unknown_zone(name);
  Rules rules{"<", static_cast<int64_t>(seconds) * kMicrosPerSecond};
  format_utc_offset(rules.fixed_offset_micros, rules.name);
  rules.name += '>';
  format_utc_offset(-rules.fixed_offset_micros, rules.name);
  return TimeZone(std::move(rules));
}

TimeZone TimeZone::named_or_abbreviated(std::string_view name) {
  for (const auto& [abbreviation, hours_east] : kAbbreviations) {
    if (equals_ignoring_case(name, abbreviation)) {
      return TimeZone({std::string(abbreviation), hours_east * kMicrosPerHour});
    }
  }
  return from_specification(name);
}

TimeZone TimeZone::from_specification(std::string_view name) {
  if (equals_ignoring_case(name, "UTC") || equals_ignoring_case(name, "Z")) return {};
  if (const auto found = database_names().find(ascii_lower(name)); found != database_names().end()) {
    cctz::time_zone zone;
    if (cctz::load_time_zone(found->second, &zone)) return TimeZone({found->second, 0, zone});
  }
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
  return TimeZone({ascii_upper(name), -*west});
}

std::string TimeZone::name() const { return rules_ ? rules_->name : "UTC"; }

std::string TimeZone::abbreviation(int64_t utc) const {
  if (!rules_) return "UTC";
  if (rules_->database_zone) return rules_->database_zone->lookup(instant_of(utc)).abbr;
  std::string label(TextScanner(rules_->name).letters());
  if (label.empty()) format_utc_offset(rules_->fixed_offset_micros, label);
  return label;
}

int64_t TimeZone::offset_micros(int64_t utc) const {
  if (!rules_->database_zone) return rules_->fixed_offset_micros;
  return rules_->database_zone->lookup(instant_of(utc)).offset * kMicrosPerSecond;
}

int64_t TimeZone::to_utc(int64_t local) const {
  if (!rules_) return local;
  if (!rules_->database_zone) return local - rules_->fixed_offset_micros;
  const auto readings =
      rules_->database_zone->lookup(cctz::civil_second() + floor_div(local, kMicrosPerSecond));
  // The later reading takes a skipped time by the offset before the change, a repeated one by that after.
  const int64_t seconds = std::max(readings.pre, readings.post).time_since_epoch().count();
  return seconds * kMicrosPerSecond + floor_mod(local, kMicrosPerSecond);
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
