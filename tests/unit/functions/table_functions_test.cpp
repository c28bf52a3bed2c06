#include "executor/functions/table_functions.h"

#include <gtest/gtest.h>

#include "tests/unit/functions/call.h"

namespace weir::test {
namespace {

// The values, each followed by a semicolon; or the SQLSTATE of the failure.
std::string expand(std::string_view name, const std::vector<Arg>& args, const TimeZone& zone = {}) {
  const TableFunction& function = find_overload(table_functions(), name, types_of(args));
  const auto expander = function.make_expander({zone});
  Column out(function.signature.result, 0);
  try {
    const ArgColumns columns(args);
    expander->start(columns.pointers, 0);
    while (expander->next(2, out) == 2) continue;
    EXPECT_EQ(expander->next(2, out), 0);
  } catch (const SqlError& error) {
    return std::string(error.code);
  }
  std::string text;
  for (size_t row = 0; row < out.size(); ++row) text += format_value(out.get(row), zone) + ";";
  return text;
}

std::string series(TypeId type, std::string_view start, std::string_view stop, std::string_view step,
                   const TimeZone& zone = {}) {
  const TypeId step_type = Type(type).is_timestamp() ? TypeId::Interval : type;
  return expand("generate_series", {{type, start}, {type, stop}, {step_type, step}}, zone);
}

TEST(GenerateSeries, IncludesBothEndsInEitherDirection) {
  EXPECT_EQ(expand("generate_series", {1, 4}), "1;2;3;4;");
  EXPECT_EQ(expand("generate_series", {4, 1}), "");
  EXPECT_EQ(expand("generate_series", {5, 1, -2}), "5;3;1;");
  EXPECT_EQ(series(TypeId::Numeric, "1", "2", "0.5"), "1;1.5;2.0;");
}

TEST(GenerateSeries, EndsQuietlyAtTheEndOfItsType) {
  EXPECT_EQ(expand("generate_series", {INT32_MAX - 1, INT32_MAX}), "2147483646;2147483647;");
  EXPECT_EQ(series(TypeId::BigInt, "-9223372036854775807", "-9223372036854775808", "-5"),
            "-9223372036854775807;");
  const std::string nines(38, '9');
  EXPECT_EQ(series(TypeId::Numeric, nines, nines, "1"), nines + ";");
  EXPECT_EQ(series(TypeId::Timestamp, "2025-01-01", "2026-01-01", "1000000 years"), "2025-01-01 00:00:00;");
}

TEST(GenerateSeries, NeverRunsOnTheSpot) {
  EXPECT_EQ(expand("generate_series", {1, 2, 0}), "22023");
  EXPECT_EQ(series(TypeId::Timestamp, "2025-01-01", "2026-01-01", "0 s"), "22023");
  EXPECT_EQ(series(TypeId::Numeric, "1e37", "2e37", "0.001"), "22003");
  EXPECT_EQ(series(TypeId::Timestamp, "2025-01-30", "2026-01-01", "1 month -29 days"),
            "2025-01-30 00:00:00;");
}

TEST(GenerateSeries, DaysFollowTheLocalClock) {
  EXPECT_EQ(series(TypeId::TimestampTz, "2025-03-29 11:00Z", "2025-03-30 10:00Z", "1 day",
                   TimeZone::named("Europe/Paris")),
            "2025-03-29 12:00:00+01;2025-03-30 12:00:00+02;");
}

TEST(JsonExpansion, GivesElementsOrKeysAndRefusesOtherKinds) {
  const Arg array(TypeId::Jsonb, R"([1, "a \"rather\" long text", null, [2, 3]])");
  const Arg object(TypeId::Jsonb, R"({"b": {"x": 1}, "a": 2})");
  EXPECT_EQ(expand("jsonb_array_elements", {array}), R"(1;"a \"rather\" long text";null;[2, 3];)");
  EXPECT_EQ(expand("jsonb_array_elements_text", {array}), R"(1;a "rather" long text;NULL;[2, 3];)");
  EXPECT_EQ(expand("jsonb_object_keys", {object}), "a;b;");
  EXPECT_EQ(expand("jsonb_array_elements", {{TypeId::Jsonb, "[]"}}), "");
  EXPECT_EQ(expand("jsonb_array_elements", {object}), "22023");
  EXPECT_EQ(expand("jsonb_object_keys", {array}), "22023");
}

TEST(RegexpSplit, KeepsEmptyPartsButNotThoseOfEmptyMatches) {
  EXPECT_EQ(expand("regexp_split_to_table", {" to  be ", " +"}), ";to;be;;");
  EXPECT_EQ(expand("regexp_split_to_table", {"né ou", "\\s*"}), "n;é;o;u;");
  EXPECT_EQ(expand("regexp_split_to_table", {"", ","}), ";");
  EXPECT_EQ(expand("regexp_split_to_table", {"1x2X3", "x", "i"}), "1;2;3;");
  EXPECT_EQ(expand("regexp_split_to_table", {"a", "x", "g"}), "22023");
  EXPECT_EQ(expand("regexp_split_to_table", {"a", "("}), "2201B");
}

TEST(StringToTable, CutsAtEachDelimiter) {
  EXPECT_EQ(expand("string_to_table", {"a::b::::", "::"}), "a;b;;;");
  EXPECT_EQ(expand("string_to_table", {"a,-,b", ",", "-"}), "a;NULL;b;");
  EXPECT_EQ(expand("string_to_table", {"abc", ""}), "abc;");
  EXPECT_EQ(expand("string_to_table", {"", ","}), "");
}

}  // namespace
}  // namespace weir::test
