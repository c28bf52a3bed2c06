#include <gtest/gtest.h>

#include "common/limits.h"
#include "tests/unit/aggregates/harness.h"

namespace weir::test {
namespace {

using enum TypeId;

TEST(Covariance, RecoversWhenHugeAndInfiniteValuesHaveLeft) {
  Group covariance("covar_samp", {Double, Double});
  EXPECT_EQ(covariance.add("1|-2"), "NULL");
  EXPECT_EQ(covariance.add_all({"2|-4", "3|-6", "9|NULL"}), "-2");
  EXPECT_EQ(covariance.add("1e300|1e300"), "22003");
  EXPECT_EQ(covariance.add("1|Infinity"), "NaN");
  covariance.remove("1e300|1e300");
  EXPECT_EQ(covariance.remove("1|Infinity"), "-2");
}

TEST(Correlation, IsNullWhileEitherSideIsConstant) {
  Group correlation("corr", {Double, Double});
  EXPECT_EQ(correlation.add_all({"0.1|1", "0.1|2", "0.1|3"}), "NULL");
  EXPECT_EQ(Group("corr", {Double, Double}).add_all({"1e300|-1e-300", "2e300|-2e-300"}), "-1");
}

TEST(ArgMax, EqualKeysGiveTheLeastValueAndNullLast) {
  Group best("arg_max", {Integer, Numeric});
  EXPECT_EQ(best.add_all({"1|NULL", "2|0.5", "NULL|1"}), "NULL");
  EXPECT_EQ(best.add_all({"7|1.0", "5|1.00"}), "5");
  EXPECT_EQ(best.remove("5|1.00"), "7");
}

TEST(Percentile, InterpolatesOrPicksInEitherDirection) {
  EXPECT_EQ(Group("percentile_cont", {Double, Double}).add_all({"10|0.25", "20|0.25"}), "12.5");
  EXPECT_EQ(Group("percentile_cont", {Double, Double, Boolean}).add_all({"10|0.25|t", "20|0.25|t"}), "17.5");
  EXPECT_EQ(Group("percentile_disc", {Integer, Double}).add_all({"10|0.5", "20|0.5"}), "10");
  EXPECT_EQ(Group("percentile_disc", {Integer, Double, Boolean}).add_all({"10|0.5|t", "20|0.5|t"}), "20");
}

TEST(Percentile, AFractionOutsideZeroToOneFailsOnReading) {
  for (const char* row : {"1|1.5", "1|-0.1", "1|NaN"}) {
    Group group("percentile_cont", {Double, Double});
    EXPECT_EQ(group.add(row), "22003");
    EXPECT_EQ(group.remove(row), "NULL");
  }
}

TEST(First, ARetractionTakesBackTheOldestIdenticalValue) {
  Group first("first", Numeric);
  EXPECT_EQ(first.add_all({"NULL", "1.0", "1.00", "2", "1.0"}), "1.0");
  EXPECT_EQ(first.remove("1.00"), "1.0");
  EXPECT_EQ(first.remove("1.0"), "2");
}

TEST(StringAgg, EachSeparatorGoesBeforeItsTextAndANullOneIsEmpty) {
  for (const bool retracts : {false, true}) {
    EXPECT_EQ(Group("string_agg", {Text, Text}, retracts).add_all({"|+", "a|-", "NULL|*", "b|NULL", "c|/"}),
              "-ab/c");
  }
}

TEST(StringAgg, TextPastTheLimitFailsOnReading) {
  const std::string half = std::string(limits::kValueBytes / 2, 'x') + "|,";
  for (const bool retracts : {false, true}) {
    EXPECT_EQ(Group("string_agg", {Text, Text}, retracts).add_all({half, half}), "54000");
  }
}

TEST(Aggregates, StatesThatPointIntoThemselvesSurviveTheAdditionOfGroups) {
  Group median("percentile_disc", {Integer, Double});
  Group last("last", Integer);
  median.add_all({"1|0.5", "2|0.5", "3|0.5"});
  last.add_all({"1", "2"});
  median.accumulator().grow(100);
  last.accumulator().grow(100);
  EXPECT_EQ(median.remove("2|0.5"), "1");
  EXPECT_EQ(last.remove("2"), "1");
}

}  // namespace
}  // namespace weir::test
