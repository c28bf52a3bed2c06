#include "common/types/decimal.h"

#include <gtest/gtest.h>

#include "tests/unit/common/read_back.h"

namespace weir::test {
namespace {

const std::string kNines(38, '9');
const std::string kOverflow = "22003: value overflows numeric format";

std::string show(const Decimal& value) { return format_value({TypeId::Numeric, value}, {}); }

std::string compute(std::string_view a, Decimal (*operation)(const Decimal&, const Decimal&),
                    std::string_view b) {
  return outcome([&] { return show(operation(parse_decimal(a), parse_decimal(b))); });
}

std::string rescaled(std::string_view text, int scale, Rounding rounding = Rounding::HalfAwayFromZero) {
  return outcome([&] { return show(rescale(parse_decimal(text), scale, rounding)); });
}

TEST(Decimal, TextKeepsItsScale) {
  EXPECT_EQ(read_back(TypeId::Numeric, " +1.50 "), "1.50");
  EXPECT_EQ(read_back(TypeId::Numeric, "-.05"), "-0.05");
  EXPECT_EQ(read_back(TypeId::Numeric, "-0.00"), "0.00");
  EXPECT_EQ(read_back(TypeId::Numeric, "1.5e3"), "1500");
  EXPECT_EQ(read_back(TypeId::Numeric, "15e-4"), "0.0015");
  EXPECT_EQ(read_back(TypeId::Numeric, "-0.00012345678901234567890123"), "-0.00012345678901234567890123");
}

TEST(Decimal, TextPastThirtyEightDigitsLosesOnlyItsFraction) {
  EXPECT_EQ(read_back(TypeId::Numeric, kNines + ".4"), kNines);
  EXPECT_EQ(read_back(TypeId::Numeric, "9." + kNines), "10." + std::string(36, '0'));
  EXPECT_EQ(read_back(TypeId::Numeric, "1e-99999999999999999999"), "0." + std::string(38, '0'));
  EXPECT_EQ(read_back(TypeId::Numeric, kNines + ".5"), kOverflow);
  EXPECT_EQ(read_back(TypeId::Numeric, "1e99999999999999999999"), kOverflow);
}

TEST(Decimal, RefusesWhatIsNoFiniteNumber) {
  EXPECT_EQ(read_back(TypeId::Numeric, "1e"), "22P02: invalid input syntax for type numeric: \"1e\"");
  EXPECT_EQ(read_back(TypeId::Numeric, "."), "22P02: invalid input syntax for type numeric: \".\"");
  EXPECT_EQ(read_back(TypeId::Numeric, "NaN"), "0A000: type numeric cannot hold \"NaN\"");
}

TEST(Decimal, ResultsHavePostgresScales) {
  EXPECT_EQ(compute("1.5", add, "2.25"), "3.75");
  EXPECT_EQ(compute("1.50", subtract, "2"), "-0.50");
  EXPECT_EQ(compute("1.50", multiply, "0.908"), "1.36200");
  EXPECT_EQ(compute("1", divide, "3"), "0.33333333333333333333");
  EXPECT_EQ(compute("-10", divide, "6"), "-1.6666666666666667");
  EXPECT_EQ(compute("100000", divide, "3"), "33333.333333333333");
  EXPECT_EQ(compute("-7.5", modulo, "2"), "-1.5");
}

TEST(Decimal, WideResultsAreRoundedToFit) {
  const std::string third = "0." + std::string(38, '3');
  EXPECT_EQ(compute(third, add, "100"), "100." + std::string(35, '3'));
  EXPECT_EQ(compute(third, multiply, third), "0." + std::string(38, '1'));
  EXPECT_EQ(compute(kNines, divide, kNines), "1.00000000000000000000");
  EXPECT_EQ(compute(kNines, modulo, "0.7"), "0.3");
}

TEST(Decimal, AnIntegerPartThatDoesNotFitIsAnError) {
  EXPECT_EQ(compute(kNines, add, "1"), kOverflow);
  EXPECT_EQ(compute("1e19", multiply, "1e19"), kOverflow);
  EXPECT_EQ(compute("1e37", divide, "0.01"), kOverflow);
  EXPECT_EQ(rescaled(kNines, -1), kOverflow);
  EXPECT_EQ(compute("1", divide, "0.0"), "22012: division by zero");
}

TEST(Decimal, ComparesByValueAtAnyScale) {
  EXPECT_EQ(compare(parse_decimal("1.0"), parse_decimal("1.00")), 0);
  EXPECT_LT(compare(parse_decimal("-" + kNines), parse_decimal("-1e-38")), 0);
  EXPECT_LT(compare(parse_decimal("1e-38"), parse_decimal(kNines)), 0);
  EXPECT_TRUE(identical(trim_scale(parse_decimal("10.500")), parse_decimal("10.5")));
}

TEST(Decimal, RescalesInEachDirection) {
  EXPECT_EQ(rescaled("-2.5", 0), "-3");
  EXPECT_EQ(rescaled("-2.5", 0, Rounding::TowardZero), "-2");
  EXPECT_EQ(rescaled("-2.1", 0, Rounding::Floor), "-3");
  EXPECT_EQ(rescaled("2.1", 0, Rounding::Ceiling), "3");
  EXPECT_EQ(rescaled("1250.1", -2), "1300");
  EXPECT_EQ(rescaled("1250.1", -1000), "0");
  EXPECT_EQ(rescaled("1.5", 3), "1.500");
}

TEST(Decimal, IsHeldToPrecisionAndScale) {
  EXPECT_EQ(read_back({TypeId::Numeric, 4, 2}, "12.345"), "12.35");
  EXPECT_EQ(read_back({TypeId::Numeric, 4, 2}, "7"), "7.00");
  EXPECT_EQ(read_back({TypeId::Numeric, 4, 2}, "99.995"), "22003: numeric field overflow");
  EXPECT_EQ(read_back({TypeId::Numeric, 38, 2}, kNines), "22003: numeric field overflow");
}

TEST(Decimal, ConvertsToAndFromOtherNumbers) {
  EXPECT_EQ(show(decimal_from_double(0.1 + 0.2)), "0.3");
  EXPECT_EQ(decimal_to_double(parse_decimal("0.1")), 0.1);
  EXPECT_EQ(decimal_to_double(parse_decimal("1.2345678901234567890123")), 1.2345678901234567890123);
  EXPECT_EQ(decimal_to_int(parse_decimal("-9223372036854775808.4")), INT64_MIN);
  EXPECT_THROW(decimal_to_int(parse_decimal("9223372036854775807.5")), SqlError);
}

}  // namespace
}  // namespace weir::test
