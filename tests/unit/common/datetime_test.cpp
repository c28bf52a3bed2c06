#include "common/time/datetime.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/time/datetime_text.h"
#include "tests/unit/common/read_back.h"

namespace weir::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string timestamp(std::string_view text) { return read_back(TypeId::Timestamp, text); }
std::string interval(std::string_view text) { return read_back(TypeId::Interval, text); }
std::string instant(std::string_view text, std::string_view zone = "UTC") {
  return outcome([&] { return read_back(TypeId::TimestampTz, text, TimeZone::named(zone)); });
}

TEST(Calendar, EachDayFollowsTheOneBefore) {
  CivilDate expected{-401, 1, 1};
  for (int64_t day = days_from_civil(expected); expected.year < 402; ++day) {
    const CivilDate date = civil_from_days(day);
    ASSERT_TRUE(date.year == expected.year && date.month == expected.month && date.day == expected.day)
        << day;
    ASSERT_EQ(days_from_civil(date), day);
    if (++expected.day <= days_in_month(date.year, date.month)) continue;
    expected = {date.year + date.month / 12, date.month % 12 + 1, 1};
  }
  EXPECT_EQ(days_from_civil({1970, 1, 1}), 0);
}

TEST(TimestampText, AnOffsetWithoutSecondsIsApplied) {
  EXPECT_EQ(instant("2025-06-01 09:15+02:00"), "2025-06-01 07:15:00+00");
}

TEST(TimestampText, ZonesHaveManySpellings) {
  for (const char* text : {"2025-06-01T07:15:00Z", "2025-06-01 12:45 +0530", "2025-06-01 09:15 europe/berlin",
                           "2025-06-01 00:15:00 PDT", "20250601T071500Z", "Sun, 01 Jun 2025 07:15:00 GMT"}) {
    EXPECT_EQ(instant(text), "2025-06-01 07:15:00+00") << text;
  }
}

TEST(TimestampText, TypesWithoutAZoneIgnoreOne) {
  EXPECT_EQ(timestamp("2025-06-01 09:15+02:00"), "2025-06-01 09:15:00");
  EXPECT_EQ(read_back(TypeId::Date, "2024-01-02 +00"), "2024-01-02");
  EXPECT_EQ(read_back(TypeId::Date, "2024-01-02 23:00-08"), "2024-01-02");
}

TEST(TimestampText, FractionsAreRoundedToMicroseconds) {
  EXPECT_EQ(timestamp("1969-12-31 23:59:59.1200"), "1969-12-31 23:59:59.12");
  EXPECT_EQ(timestamp("2024-12-31 23:59:59.999999501"), "2025-01-01 00:00:00");
}

TEST(TimestampText, UnambiguousDatesAreRead) {
  for (const char* text :
       {"2024/01/02", "2024-1-2", "Jan 2 2024", "January 2, 2024", "02-Jan-2024", "20240102"}) {
    EXPECT_EQ(read_back(TypeId::Date, text), "2024-01-02") << text;
  }
  EXPECT_EQ(timestamp("2 Jan 2024 12:30 am"), "2024-01-02 00:30:00");
  EXPECT_EQ(timestamp("0044-03-15 BC"), "0044-03-15 00:00:00 BC");
}

TEST(TimestampText, AnAmbiguousDateIsRefusedWithAHint) {
  try {
    parse_date("03/04/2025");
    FAIL();
  } catch (const SqlError& error) {
    EXPECT_EQ(error.message, "invalid input syntax for type date: \"03/04/2025\"");
    EXPECT_THAT(error.hint, HasSubstr("YYYY-MM-DD"));
  }
}

TEST(TimestampText, BadTextIsRefused) {
  for (const char* text :
       {"", "soon", "2024-01", "2024-01-02 10", "2024-01-02T", "2024-01-02 10:00 x", "now"}) {
    EXPECT_THAT(timestamp(text), StartsWith("22007: invalid input syntax for type timestamp")) << text;
  }
  for (const char* text : {"2023-02-29", "2024-13-01", "2024-01-02 24:01", "0000-01-01", "300000-01-01"}) {
    EXPECT_THAT(timestamp(text), StartsWith("22008")) << text;
  }
  EXPECT_EQ(timestamp("infinity"), "0A000: type timestamp cannot hold \"infinity\"");
}

TEST(TimeZone, SkippedAndRepeatedTimesAreSettledAsInPostgres) {
  EXPECT_EQ(instant("2025-03-30 02:30", "Europe/Berlin"), "2025-03-30 03:30:00+02");
  EXPECT_EQ(instant("2025-10-26 02:30", "Europe/Berlin"), "2025-10-26 02:30:00+01");
}

TEST(TimeZone, NumbersCountEastAndPosixNamesWest) {
  EXPECT_EQ(instant("epoch", "5.5"), "1970-01-01 05:30:00+05:30");
  EXPECT_EQ(instant("epoch", "GMT+02:00"), "1969-12-31 22:00:00-02");
  EXPECT_EQ(instant("epoch", TimeZone::named("-7").name()), "1969-12-31 17:00:00-07");
  EXPECT_EQ(TimeZone::named("etc/utc").name(), "Etc/UTC");
}

TEST(TimeZone, OnlyNamesOfTheDatabaseAreKnown) {
  for (const std::string name : {"", "Mars/Base", "Europe", "Europe/../UTC", "/usr/share/zoneinfo/UTC",
                                 "localtime", "GMT+0200", "T+02"}) {
    EXPECT_EQ(instant("epoch", name), "22023: time zone \"" + name + "\" not recognized");
  }
}

TEST(IntervalText, WhatIsShownReadsBack) {
  for (const char* text :
       {"00:00:00", "1 year 2 mons 3 days 04:05:06.7", "-1 days +02:00:00", "1 mon -00:00:01",
        "-1 years -2 mons +3 days", "100:00:00", "-2562047788:00:54.775808"}) {
    EXPECT_EQ(interval(text), text);
  }
}

TEST(IntervalText, TakesAbbreviationsAndOtherStyles) {
  EXPECT_EQ(interval("1d 2h 3min 4s 500 ms"), "1 day 02:03:04.5");
  EXPECT_EQ(interval("@ 2 WEEKS ago"), "-14 days");
  EXPECT_EQ(interval("1-2 3 4:05"), "1 year 2 mons 3 days 04:05:00");
  EXPECT_EQ(interval("P1Y2M3DT4H5M6.5S"), "1 year 2 mons 3 days 04:05:06.5");
  EXPECT_EQ(interval("90"), "00:01:30");
}

TEST(IntervalText, FractionsGoToSmallerUnits) {
  EXPECT_EQ(interval("1.5 years"), "1 year 6 mons");
  EXPECT_EQ(interval("1.75 months"), "1 mon 22 days 12:00:00");
}

TEST(IntervalText, BadTextIsRefused) {
  for (const std::string text : {"", "P", "day", "1 fortnight", "1 day 2 days", "1 2", "1:"}) {
    EXPECT_EQ(interval(text), "22007: invalid input syntax for type interval: \"" + text + "\"");
  }
  EXPECT_EQ(interval("3000000000 days"), "22008: interval out of range");
}

}  // namespace
}  // namespace weir::test
