#include <gtest/gtest.h>

#include "tests/unit/functions/call.h"

namespace weir::test {
namespace {

Arg date(std::string_view text) { return {TypeId::Date, text}; }
Arg timestamp(std::string_view text) { return {TypeId::Timestamp, text}; }
Arg instant(std::string_view text) { return {TypeId::TimestampTz, text}; }
Arg interval(std::string_view text) { return {TypeId::Interval, text}; }
TimeZone berlin() { return TimeZone::named("Europe/Berlin"); }

TEST(DatetimeOperators, DatesCountDays) {
  EXPECT_EQ(call("+", {date("2024-02-28"), 2}), "2024-03-01");
  EXPECT_EQ(call("-", {date("2024-03-01"), date("2023-03-01")}), "366");
  EXPECT_EQ(call("-", {date("2024-03-01"), interval("1 hour")}), "2024-02-29 23:00:00");
}

TEST(DatetimeOperators, AddingMonthsStopsAtTheMonthsEnd) {
  EXPECT_EQ(call("+", {timestamp("2024-01-31 10:00"), interval("1 month")}), "2024-02-29 10:00:00");
}

TEST(DatetimeOperators, ADayIsLocalButHoursAreNot) {
  const Arg noon = instant("2025-03-29 12:00+01");
  EXPECT_EQ(call("+", {noon, interval("1 day")}, berlin()), "2025-03-30 12:00:00+02");
  EXPECT_EQ(call("+", {interval("24 hours"), noon}, berlin()), "2025-03-30 13:00:00+02");
}

TEST(DatetimeOperators, IntervalsKeepTheirFieldsApart) {
  EXPECT_EQ(call("-", {timestamp("2024-01-01"), timestamp("2024-02-02 03:00")}), "-32 days -03:00:00");
  EXPECT_EQ(call("-", {interval("1 mon"), interval("1 day")}), "1 mon -1 days");
  EXPECT_EQ(call("*", {1.5, interval("1 mon 1 day")}), "1 mon 16 days 12:00:00");
  EXPECT_EQ(call("/", {interval("1 day"), 3.0}), "08:00:00");
}

TEST(DatetimeOperators, OverflowIsAnError) {
  EXPECT_EQ(call("+", {date("2024-01-01"), INT32_MAX}), "22008: date out of range");
  EXPECT_EQ(call("+", {timestamp("2024-01-01"), interval("1000000 years")}), "22008: timestamp out of range");
  EXPECT_EQ(call("*", {interval("1 s"), 1e300}), "22008: interval out of range");
  EXPECT_EQ(call("/", {interval("1 s"), 0.0}), "22012: division by zero");
}

TEST(Extract, GivesEachFieldOfATimestamp) {
  const std::pair<const char*, const char*> fields[] = {{"year", "2021"},
                                                        {"quarter", "1"},
                                                        {"month", "1"},
                                                        {"day", "3"},
                                                        {"HOUR", "4"},
                                                        {"minute", "5"},
                                                        {"second", "6.500000"},
                                                        {"milliseconds", "6500.000"},
                                                        {"dow", "0"},
                                                        {"isodow", "7"},
                                                        {"doy", "3"},
                                                        {"week", "53"},
                                                        {"isoyear", "2020"},
                                                        {"century", "21"},
                                                        {"epoch", "1609646706.500000"}};
  for (const auto& [field, expected] : fields) {
    EXPECT_EQ(call("extract", {field, timestamp("2021-01-03 04:05:06.5")}), expected) << field;
  }
}

TEST(Extract, ReadsAnInstantInTheSessionsZone) {
  EXPECT_EQ(call("extract", {"hour", instant("2025-06-01 07:15Z")}, berlin()), "9");
  EXPECT_EQ(call("date_part", {"timezone", instant("2025-06-01 07:15Z")}, berlin()), "7200");
}

TEST(Extract, TakesIntervals) {
  EXPECT_EQ(call("extract", {"hour", interval("1 day 30 hours")}), "30");
  EXPECT_EQ(call("date_part", {"epoch", interval("1 year 1.5 s")}), "31557601.5");
}

TEST(Extract, RefusesAFieldThatTheTypeLacks) {
  EXPECT_EQ(call("extract", {"hour", date("2024-01-01")}),
            "0A000: unit \"hour\" not supported for type date");
  EXPECT_EQ(call("extract", {"age", date("2024-01-01")}), "22023: unit \"age\" not recognized");
}

TEST(Extract, FollowsAFieldNameThatChanges) {
  const Kernel kernel = find_function("extract", {TypeId::Text, TypeId::Date}).make_kernel({});
  const auto field = [&](const char* name) {
    return run_on_one_row(kernel, {name, date("2024-05-06")}, TypeId::Numeric, {});
  };
  EXPECT_EQ(field("month"), "5");
  EXPECT_EQ(field("moon"), "22023: unit \"moon\" not recognized");
  EXPECT_EQ(field("day"), "6");
}

TEST(DateTrunc, GoesBackToTheStartOfTheUnit) {
  const Arg time = timestamp("1969-08-14 10:20:30");
  EXPECT_EQ(call("date_trunc", {"hour", time}), "1969-08-14 10:00:00");
  EXPECT_EQ(call("date_trunc", {"week", time}), "1969-08-11 00:00:00");
  EXPECT_EQ(call("date_trunc", {"quarter", time}), "1969-07-01 00:00:00");
  EXPECT_EQ(call("date_trunc", {"century", time}), "1901-01-01 00:00:00");
  EXPECT_EQ(call("date_trunc", {"hour", interval("2 days 03:04")}), "2 days 03:00:00");
}

TEST(DateTrunc, KeepsRepeatedHoursApartAndDaysLocal) {
  EXPECT_EQ(call("date_trunc", {"hour", instant("2025-10-26 02:30+02")}, berlin()), "2025-10-26 02:00:00+02");
  EXPECT_EQ(call("date_trunc", {"hour", instant("2025-10-26 02:30+01")}, berlin()), "2025-10-26 02:00:00+01");
  EXPECT_EQ(call("date_trunc", {"day", instant("2025-10-26 12:00Z"), "Europe/Berlin"}),
            "2025-10-25 22:00:00+00");
}

TEST(DateBin, RoundsDownOnBothSidesOfTheOrigin) {
  const Arg origin = timestamp("2024-01-01 00:02");
  EXPECT_EQ(call("date_bin", {interval("15 min"), timestamp("2024-01-01 00:20"), origin}),
            "2024-01-01 00:17:00");
  EXPECT_EQ(call("date_bin", {interval("15 min"), timestamp("2024-01-01 00:00"), origin}),
            "2023-12-31 23:47:00");
  EXPECT_EQ(call("date_bin", {interval("0 s"), origin, origin}), "22008: stride must be greater than zero");
}

TEST(AtTimeZone, ConvertsBothWays) {
  EXPECT_EQ(call("timezone", {"America/New_York", instant("2025-06-01 12:00Z")}), "2025-06-01 08:00:00");
  EXPECT_EQ(call("timezone", {"PST", timestamp("2025-06-01 12:00")}), "2025-06-01 20:00:00+00");
}

TEST(MakeTimestamp, ChecksEachField) {
  EXPECT_EQ(call("make_timestamp", {2024, 2, 29, 1, 2, 3.5}), "2024-02-29 01:02:03.5");
  EXPECT_EQ(call("make_date", {2023, 2, 29}), "22008: date field value out of range: 2023-02-29");
  EXPECT_EQ(call("to_timestamp", {-1.5}), "1969-12-31 23:59:58.5+00");
  EXPECT_EQ(call("to_timestamp", {1e300}), "22008: timestamp out of range");
}

TEST(ToChar, WritesFieldsWordsAndLiterals) {
  const Arg time = timestamp("2024-05-02 15:04:05.678");
  EXPECT_EQ(call("to_char", {time, "YYYY-MM-DD\"T\"HH24:MI:SS.MS"}), "2024-05-02T15:04:05.678");
  EXPECT_EQ(call("to_char", {time, "Day|DY|mon|FMMonth FMDDth, FMHH12 am"}),
            "Thursday |THU|may|May 2nd, 3 pm");
  EXPECT_EQ(call("to_char", {instant("2025-06-01 07:15Z"), "HH24 TZ OF"}, berlin()), "09 CEST +02");
  EXPECT_EQ(call("to_char", {time, "RM"}), "0A000: \"RM\" is not supported in a date/time pattern");
}

TEST(ToTimestamp, ReadsByThePattern) {
  EXPECT_EQ(call("to_date", {"03/04/2025", "DD/MM/YYYY"}), "2025-04-03");
  EXPECT_EQ(call("to_date", {"690102", "YYMMDD"}), "2069-01-02");
  EXPECT_EQ(call("to_timestamp", {"5 dec 2000 12:30 AM", "DD Mon YYYY HH:MI PM"}, berlin()),
            "2000-12-05 00:30:00+01");
  EXPECT_EQ(call("to_timestamp", {"2024-01-02 10 -03:30", "YYYY-MM-DD HH24 TZH:TZM"}),
            "2024-01-02 13:30:00+00");
}

TEST(ToTimestamp, RefusesTextThatDoesNotFit) {
  EXPECT_EQ(call("to_date", {"2024-xx", "YYYY-MM"}), "22007: invalid value \"xx\" for \"MM\"");
  EXPECT_EQ(call("to_date", {"2023-02-29", "YYYY-MM-DD"}),
            "22008: date/time field value out of range: \"2023-02-29\"");
}

TEST(Age, BorrowsTheDaysOfTheEarlierMonth) {
  const auto age = [](const char* a, const char* b) {
    return call("age", {{TypeId::Timestamp, a}, {TypeId::Timestamp, b}});
  };
  EXPECT_EQ(age("2001-04-10", "1957-06-13"), "43 years 9 mons 27 days");
  EXPECT_EQ(age("2025-01-31 12:00", "2025-03-01"), "-1 mons -12:00:00");
}

}  // namespace
}  // namespace weir::test
