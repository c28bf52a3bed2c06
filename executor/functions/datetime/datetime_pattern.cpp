#include "executor/functions/datetime/datetime_pattern.h"

#include "common/strings.h"
#include "common/text/text_scanner.h"

namespace weir {
namespace {

using namespace type_ids;
using enum PatternField;

struct Keyword {
  std::string_view name;
  PatternField field;
  int width;
};

// A keyword comes before any that it starts with. Each is also taken in lower case.
constexpr Keyword kKeywords[] = {
    {"YYYY", Year, 4},        {"YYY", Year, 3},        {"YY", Year, 2},       {"Y", Year, 1},
    {"IYYY", IsoYear, 4},     {"IYY", IsoYear, 3},     {"IY", IsoYear, 2},    {"IW", IsoWeek, 2},
    {"ID", IsoDayOfWeek, 1},  {"I", IsoYear, 1},       {"CC", Century, 2},    {"Q", Quarter, 1},
    {"MONTH", MonthName, 9},  {"Month", MonthName, 9}, {"MON", MonthName, 3}, {"Mon", MonthName, 3},
    {"MM", Month, 2},         {"WW", WeekOfYear, 2},   {"W", WeekOfMonth, 1}, {"J", JulianDay, 1},
    {"DAY", DayName, 9},      {"Day", DayName, 9},     {"DY", DayName, 3},    {"Dy", DayName, 3},
    {"DDD", DayOfYear, 3},    {"DD", Day, 2},          {"D", DayOfWeek, 1},   {"HH24", Hour24, 2},
    {"HH12", Hour12, 2},      {"HH", Hour12, 2},       {"MI", Minute, 2},     {"SSSSS", SecondOfDay, 1},
    {"SSSS", SecondOfDay, 1}, {"SS", Second, 2},       {"MS", Fraction, 3},   {"US", Fraction, 6},
    {"FF1", Fraction, 1},     {"FF2", Fraction, 2},    {"FF3", Fraction, 3},  {"FF4", Fraction, 4},
    {"FF5", Fraction, 5},     {"FF6", Fraction, 6},    {"AM", Meridiem, 2},   {"PM", Meridiem, 2},
    {"A.M.", Meridiem, 4},    {"P.M.", Meridiem, 4},   {"AD", Era, 2},        {"BC", Era, 2},
    {"A.D.", Era, 4},         {"B.C.", Era, 4},        {"TZH", ZoneHour, 2},  {"TZM", ZoneMinute, 2},
    {"TZ", ZoneName, 0},      {"OF", ZoneOffset, 0},
};

// PostgreSQL's other keywords, which must not pass for literal text.
constexpr std::string_view kUnsupported[] = {"Y,YYY", "IDDD", "RM", "FX", "TM"};

// Consumes the keyword, as given or in lower case, and returns it as spelt. Returns "" if it is not next.
std::string_view take_keyword(TextScanner& in, std::string_view keyword) {
  const std::string_view next = in.rest().substr(0, keyword.size());
  if (next != keyword && next != ascii_lower(keyword)) return {};
  in.skip(next.size());
  return next;
}

std::optional<PatternItem> take_field(TextScanner& in) {
  const bool padded = take_keyword(in, "FM").empty();
  for (const std::string_view keyword : kUnsupported) {
    if (take_keyword(in, keyword).empty()) continue;
    throw SqlError(sqlstate::kNotSupported, "\"{}\" is not supported in a date/time pattern", keyword)
        .with_hint("Put literal text in double quotes.");
  }
  for (const auto& [name, field, width] : kKeywords) {
    const std::string_view spelling = take_keyword(in, name);
    if (spelling.empty()) continue;
    const std::string_view ordinal = take_keyword(in, "TH");
    return PatternItem{field, width, std::string(spelling), padded, ordinal.empty() ? '\0' : ordinal[0]};
  }
  return std::nullopt;
}

// Consumes literal text: one character, or a run of them in double quotes.
void take_literal(TextScanner& in, std::string& literal) {
  const bool quoted = in.accept('"');
  while (!in.at_end() && !(quoted && in.accept('"'))) {
    if (in.rest().size() > 1 && (quoted || in.rest()[1] == '"')) in.accept('\\');
    literal += in.peek();
    in.skip(1);
    if (!quoted) return;
  }
}

}  // namespace

DatetimePattern compile_datetime_pattern(std::string_view text) {
  constexpr size_t kMaxBytes = 10'000;
  if (text.size() > kMaxBytes) {
    throw SqlError(sqlstate::kLimitExceeded, "a date/time pattern has at most {} bytes", kMaxBytes);
  }
  DatetimePattern pattern;
  for (TextScanner in(text); !in.at_end();) {
    if (std::optional<PatternItem> item = take_field(in)) {
      pattern.push_back(std::move(*item));
    } else {
      if (pattern.empty() || pattern.back().field != Literal) pattern.push_back({Literal});
      take_literal(in, pattern.back().text);
    }
  }
  return pattern;
}

void add_datetime_patterns(Registry& registry) {
  DecodedArgument<compile_datetime_pattern> compiled;
  for (const TypeId type : {kTimestamp, kTimestampTz}) {
    registry.add("to_char", {type, kText}, kText,
                 [compiled, type](RowContext& context, int64_t value,
                                  std::string_view pattern) mutable -> std::optional<std::string_view> {
                   if (pattern.empty()) return std::nullopt;
                   std::string& text = context.buffer();
                   const TimeZone* zone = type == kTimestampTz ? &context.zone : nullptr;
                   format_with_pattern({value, type, context.zone}, zone, compiled(pattern), text);
                   return text;
                 });
  }
  registry.add("to_timestamp", {kText, kText}, kTimestampTz,
               [compiled](RowContext& context, std::string_view text, std::string_view pattern) mutable {
                 const auto [local, offset] = parse_with_pattern(text, compiled(pattern));
                 return checked_timestamp(offset ? local - *offset : context.zone.to_utc(local));
               });
  registry.add("to_date", {kText, kText}, kDate,
               [compiled](std::string_view text, std::string_view pattern) mutable {
                 return date_of(parse_with_pattern(text, compiled(pattern)).local);
               });
}

}  // namespace weir
