#include <gmock/gmock.h>

#include "tests/unit/functions/call.h"

namespace weir::test {
namespace {

using testing::StartsWith;

Arg numeric(std::string_view text) { return {TypeId::Numeric, text}; }

TEST(Rounding, TiesGoToEvenForDoublesAndAwayFromZeroForNumerics) {
  EXPECT_EQ(call("round", {2.5}), "2");
  EXPECT_EQ(call("round", {numeric("2.5")}), "3");
  EXPECT_EQ(call("ceiling", {numeric("-2.5")}), "-2");
  EXPECT_EQ(call("floor", {-2.5}), "-3");
  EXPECT_EQ(call("sign", {numeric("-0.01")}), "-1");
}

TEST(Rounding, DigitsMayBeNegative) {
  EXPECT_EQ(call("round", {numeric("1250.5"), -2}), "1300");
  EXPECT_EQ(call("trunc", {numeric("1.5"), 3}), "1.500");
  EXPECT_EQ(call("round", {1250.5, -2}), "1300");
}

TEST(Rounding, OfADoubleGoesByItsPrintedDigits) {
  EXPECT_EQ(call("round", {2.675, 2}), "2.68");
  EXPECT_EQ(call("trunc", {0.29, 2}), "0.29");
  EXPECT_EQ(call("round", {1e300, 20}), "1e+300");
  EXPECT_EQ(call("round", {1e-300, 2}), "0");
}

TEST(Math, IntegersAreTakenAsDoubles) {
  EXPECT_EQ(call("sqrt", {Value::bigint(2)}), "1.4142135623730951");
  EXPECT_EQ(call("^", {Value::bigint(2), Value::bigint(-1)}), "0.5");
}

TEST(Math, NumericResultsHavePostgresScales) {
  EXPECT_EQ(call("sqrt", {numeric("2.0")}), "1.414213562373095");
  EXPECT_EQ(call("exp", {numeric("1.0")}), "2.7182818284590452");
  EXPECT_EQ(call("ln", {numeric("2.0")}), "0.6931471805599453");
  EXPECT_EQ(call("log", {numeric("2"), numeric("64")}), "6.0000000000000000");
  EXPECT_EQ(call("power", {numeric("-2.0"), numeric("3")}), "-8.0000000000000000");
}

TEST(Math, ArgumentsOutsideTheDomainFail) {
  for (const TypeId type : {TypeId::Numeric, TypeId::Double}) {
    EXPECT_EQ(call("sqrt", {{type, "-1"}}), "2201F: cannot take square root of a negative number");
    EXPECT_EQ(call("ln", {{type, "0"}}), "2201E: cannot take logarithm of zero");
    EXPECT_THAT(call("power", {{type, "-8"}, {type, "0.5"}}), StartsWith("2201F"));
    EXPECT_THAT(call("power", {{type, "0"}, {type, "-1"}}), StartsWith("2201F"));
    EXPECT_THAT(call("exp", {{type, "1000"}}), StartsWith("22003"));
  }
  EXPECT_EQ(call("asin", {2.0}), "22003: input is out of range");
}

TEST(Math, AnglesAreInRadians) {
  EXPECT_EQ(call("degrees", {{TypeId::Double, call("pi", {})}}), "180");
  EXPECT_EQ(call("atan2", {1.0, 0.0}), call("radians", {90.0}));
}

TEST(Div, NeverRoundsUp) {
  EXPECT_EQ(call("div", {numeric("99999999999999999999999"), numeric("100000000000000000000000")}), "0");
  EXPECT_EQ(call("div", {numeric("-7.5"), numeric("2")}), "-3");
}

TEST(WidthBucket, IncludesTheStartOfEachBucket) {
  for (const TypeId type : {TypeId::Numeric, TypeId::Double}) {
    const auto bucket = [&](const char* x, const char* low, const char* high) {
      return call("width_bucket", {{type, x}, {type, low}, {type, high}, 5});
    };
    EXPECT_EQ(bucket("-1", "0", "10"), "0");
    EXPECT_EQ(bucket("6", "0", "10"), "4");
    EXPECT_EQ(bucket("10", "0", "10"), "6");
    EXPECT_EQ(bucket("6", "10", "0"), "3");
    EXPECT_EQ(bucket("1", "1", "1"), "2201G: lower bound cannot equal upper bound");
  }
  EXPECT_EQ(call("width_bucket", {0.0, -1e308, 1e308, 3}), "2");
}

TEST(Random, RepeatsForASeed) {
  const auto draw_two = [](uint64_t seed) {
    const Kernel kernel = find_function("random", {}).make_kernel({.random_seed = seed});
    return std::vector{run_on_one_row(kernel, {}, TypeId::Double, {}),
                       run_on_one_row(kernel, {}, TypeId::Double, {})};
  };
  EXPECT_EQ(draw_two(1), draw_two(1));
  EXPECT_NE(draw_two(1), draw_two(2));
  EXPECT_NE(draw_two(1)[0], draw_two(1)[1]);
  EXPECT_THAT(draw_two(1), testing::Each(StartsWith("0.")));
}

}  // namespace
}  // namespace weir::test
