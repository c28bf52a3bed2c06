#include <gtest/gtest.h>

#include "tests/unit/aggregates/harness.h"

namespace weir::test {
namespace {

std::string over(std::string_view name, TypeId type, const std::vector<std::string>& values) {
  const std::string result = Group(name, type, false).add_all(values);
  EXPECT_EQ(Group(name, type, true).add_all(values), result) << name;
  return result;
}

TEST(Aggregates, NoRowsGiveZeroForCountAndOtherwiseNull) {
  for (const AggregateFunction& function : aggregate_functions()) {
    const Signature& signature = function.signature;
    if (signature.parameters.size() != 1 || signature.sketching != Sketching::None) continue;
    EXPECT_EQ(over(signature.name, signature.parameters[0], {}), signature.name == "count" ? "0" : "NULL");
  }
}

TEST(Count, WithNoArgumentCountsRowsAndReadsAroundSkippedOnes) {
  const auto function = std::ranges::find_if(
      aggregate_functions(), [](const AggregateFunction& f) { return f.signature.parameters.empty(); });
  const auto count = function->make_accumulator(Retraction::None);
  count->grow(2);
  const GroupId groups[] = {1, 0, 1, 1};
  const int8_t weights[] = {1, 1, 0, 1};
  const RowIndex before[] = {0, kNoRow, 1, kNoRow};
  const RowIndex after[] = {kNoRow, kNoRow, 2, 3};
  Column result(TypeId::BigInt, 4);
  RowErrors errors;
  count->fold({{}, groups, weights, before, after, result, errors});
  EXPECT_EQ(std::vector(result.values<int64_t>(), result.values<int64_t>() + 4),
            (std::vector<int64_t>{0, 1, 1, 2}));
}

TEST(Sum, IsNullAgainWhenOnlyNullsAreLeft) {
  Group sum("sum", TypeId::Integer);
  EXPECT_EQ(sum.add_all({"7", "NULL"}), "7");
  EXPECT_EQ(sum.remove("7"), "NULL");
}

TEST(Sum, OfBigintsPassesTheirRange) {
  const std::vector<std::string> values(2, "9223372036854775807");
  EXPECT_EQ(over("sum", TypeId::BigInt, values), "18446744073709551614");
  EXPECT_EQ(over("avg", TypeId::BigInt, values), "9.223372036854776e+18");
}

TEST(Sum, OfIntervalsKeepsTheirUnits) {
  EXPECT_EQ(over("sum", TypeId::Interval, {"1 month", "40 days", "30 hours"}), "1 mon 40 days 30:00:00");
  EXPECT_EQ(over("avg", TypeId::Interval, {"1 month", "1 day"}), "15 days 12:00:00");
}

TEST(NumericSum, HasTheScaleOfTheValuesStillPresent) {
  Group sum("sum", TypeId::Numeric);
  EXPECT_EQ(sum.add_all({"1.5", "0.000", "-4"}), "-2.500");
  EXPECT_EQ(sum.remove("0.000"), "-2.5");
  EXPECT_EQ(sum.remove("1.5"), "-4");
  EXPECT_EQ(over("avg", TypeId::Numeric, {"1.5", "2"}), "1.7500000000000000");
}

TEST(NumericSum, RecoversFromOverflow) {
  const std::string largest(38, '9');
  Group sum("sum", TypeId::Numeric);
  EXPECT_EQ(sum.add_all({largest, largest, largest}), "22003");
  EXPECT_EQ(sum.remove(largest), "22003");
  EXPECT_EQ(sum.remove(largest), largest);
}

TEST(NumericSum, GivesUpFractionalDigitsBeforeItOverflows) {
  const std::vector<std::string> values(3, "-0." + std::string(38, '9'));
  EXPECT_EQ(over("sum", TypeId::Numeric, values), "-3." + std::string(37, '0'));
}

TEST(FloatSum, DoesNotDriftAfterALargeValueLeaves) {
  Group sum("sum", TypeId::Double);
  Group deviation("stddev", TypeId::Double);
  sum.add_all({"1e17", "1", "1"});
  deviation.add_all({"1e17", "1", "1"});
  EXPECT_EQ(sum.remove("1e17"), "2");
  EXPECT_EQ(deviation.remove("1e17"), "0");
}

TEST(FloatSum, KeepsTinyValues) {
  EXPECT_EQ(over("sum", TypeId::Double, {"3e-40"}), "3e-40");
  EXPECT_EQ(over("sum", TypeId::Double, {"1e308", "-5e-324", "-1e308"}), "-5e-324");
}

TEST(FloatSum, IsCorrectlyRounded) {
  EXPECT_EQ(over("sum", TypeId::Double, {"9007199254740992", "1"}), "9.007199254740992e+15");
  EXPECT_EQ(over("sum", TypeId::Double, {"9007199254740992", "1", "1e-300"}), "9.007199254740994e+15");
  EXPECT_EQ(over("sum", TypeId::Double, {"-9007199254740992", "-3", "1e-300"}), "-9.007199254740994e+15");
}

TEST(FloatSum, RecoversFromNaNAndInfinities) {
  Group average("avg", TypeId::Double);
  EXPECT_EQ(average.add_all({"4", "NaN", "6"}), "NaN");
  EXPECT_EQ(average.remove("NaN"), "5");
  EXPECT_EQ(average.add("Infinity"), "Infinity");
  EXPECT_EQ(average.add("-Infinity"), "NaN");
  EXPECT_EQ(average.remove("Infinity"), "-Infinity");
  EXPECT_EQ(average.remove("-Infinity"), "5");
}

TEST(FloatSum, OverflowsOnlyWhileTheResultIsTooLarge) {
  Group sum("sum", TypeId::Double);
  EXPECT_EQ(sum.add_all({"1e308", "1e308"}), "22003");
  EXPECT_EQ(sum.remove("1e308"), "1e+308");
  EXPECT_EQ(over("avg", TypeId::Double, {"1e308", "1e308"}), "1e+308");
  EXPECT_EQ(over("sum", TypeId::Real, {"3e38", "3e38"}), "22003");
  EXPECT_EQ(over("var_pop", TypeId::Double, {"1e308", "-1e308"}), "22003");
  EXPECT_NEAR(std::stod(over("stddev_pop", TypeId::Double, {"1e308", "-1e308"})), 1e308, 1e293);
}

TEST(Variance, SurvivesALargeOffset) {
  EXPECT_EQ(over("variance", TypeId::Double, {"1e15", "1000000000000001", "1000000000000002"}), "1");
}

TEST(Variance, OfOneValueIsNullForASampleAndZeroForAPopulation) {
  EXPECT_EQ(over("var_samp", TypeId::Double, {"0.1"}), "NULL");
  EXPECT_EQ(over("var_pop", TypeId::Double, {"0.1"}), "0");
  EXPECT_EQ(over("var_pop", TypeId::Double, {"Infinity"}), "NaN");
}

TEST(Min, CountsRepeatedValues) {
  Group min("min", TypeId::Integer);
  EXPECT_EQ(min.add_all({"3", "3", "8"}), "3");
  EXPECT_EQ(min.remove("3"), "3");
  EXPECT_EQ(min.remove("3"), "8");
  EXPECT_EQ(min.remove("8"), "NULL");
}

TEST(Min, IsIdenticalToAValueStillPresent) {
  Group min("min", TypeId::Numeric);
  EXPECT_EQ(min.add_all({"1.00", "1.0"}), "1.0");
  EXPECT_EQ(min.remove("1.0"), "1.00");
  EXPECT_EQ(over("min", TypeId::Double, {"0", "-0"}), over("min", TypeId::Double, {"-0", "0"}));
}

TEST(BooleanAggregates, SkipNulls) {
  EXPECT_EQ(over("bool_and", TypeId::Boolean, {"t", "NULL"}), "t");
  EXPECT_EQ(over("every", TypeId::Boolean, {"t", "f"}), "f");
  EXPECT_EQ(over("bool_or", TypeId::Boolean, {"f", "t", "NULL"}), "t");
}

TEST(Accumulator, CountsAndFreesLongText) {
  for (const bool retracts : {false, true}) {
    Group max("max", TypeId::Text, retracts);
    max.add(std::string(100'000, 'x'));
    EXPECT_GT(max.accumulator().bytes(), 100'000);
    max.accumulator().clear(std::vector<GroupId>{0});
    EXPECT_LT(max.accumulator().bytes(), 10'000);
    EXPECT_EQ(max.add("a"), "a");
  }
}

TEST(Accumulator, MemoryStaysBoundedAsAWindowSlides) {
  for (const char* name : {"min", "stddev"}) {
    Group group(name, TypeId::Double);
    for (int i = 0; i < 2000; ++i) {
      group.add(std::to_string(i));
      if (i >= 10) group.remove(std::to_string(i - 10));
    }
    EXPECT_LT(group.accumulator().bytes(), 4096) << name;
  }
}

}  // namespace
}  // namespace weir::test
