#include <gtest/gtest.h>

#include "common/types/constrain.h"
#include "tests/unit/common/read_back.h"

namespace weir::test {
namespace {

using enum TypeId;

TEST(TextForm, BooleansTakeEverySpelling) {
  for (const char* text : {"t", "TRUE", " yes ", "y", "on", "1"}) EXPECT_EQ(read_back(Boolean, text), "t");
  for (const char* text : {"f", "False", "no", "of", "off", "0"}) EXPECT_EQ(read_back(Boolean, text), "f");
  EXPECT_EQ(read_back(Boolean, "o"), "22P02: invalid input syntax for type boolean: \"o\"");
}

TEST(TextForm, IntegersAreHeldToTheirRange) {
  EXPECT_EQ(read_back(Integer, " +42 "), "42");
  EXPECT_EQ(read_back(BigInt, "-9223372036854775808"), "-9223372036854775808");
  EXPECT_EQ(read_back(SmallInt, "32768"), "22003: value \"32768\" is out of range for type smallint");
  EXPECT_EQ(read_back(BigInt, "9223372036854775808"),
            "22003: value \"9223372036854775808\" is out of range for type bigint");
}

TEST(TextForm, ErrorsQuoteTheTextCutShort) {
  for (const std::string text : {"ten", "", "1.5", "+-1", "1 2"}) {
    EXPECT_EQ(read_back(Integer, text), "22P02: invalid input syntax for type integer: \"" + text + "\"");
  }
  EXPECT_EQ(read_back(Integer, std::string(5000, 'x')),
            "22P02: invalid input syntax for type integer: \"" + std::string(100, 'x') + "...\"");
}

TEST(TextForm, FloatsAreShortestInPostgresLayout) {
  for (const char* text : {"0", "-0", "0.1", "0.0001", "1e-05", "100000000000000", "1e+15", "1e+17", "3e-40",
                           "0.30000000000000004", "5e-324", "NaN", "Infinity", "-Infinity"}) {
    EXPECT_EQ(read_back(Double, text), text);
  }
  for (const char* text : {"0.1", "0.0001", "100000", "1e+06", "3.4028235e+38"}) {
    EXPECT_EQ(read_back(Real, text), text);
  }
  EXPECT_EQ(read_back(Double, " +inf "), "Infinity");
}

TEST(TextForm, FloatsOutOfRangeAreErrors) {
  EXPECT_EQ(read_back(Double, "1e400"), "22003: \"1e400\" is out of range for type double precision");
  EXPECT_EQ(read_back(Real, "1e-60"), "22003: \"1e-60\" is out of range for type real");
  EXPECT_THROW(constrain(1e39, Real), SqlError);
  EXPECT_EQ(constrain(0.1, Real), double{0.1F});
}

TEST(TextForm, VarcharCountsCharactersAndDropsOnlySpaces) {
  EXPECT_EQ(read_back({Varchar, 3}, "äöü  "), "äöü");
  EXPECT_EQ(read_back({Varchar, 3}, "abcd"), "22001: value too long for type character varying(3)");
  EXPECT_EQ(constrain("äöüß", {Varchar, 2}, true), "äö");
}

TEST(TextForm, ByteaTakesHexAndEscapes) {
  EXPECT_EQ(read_back(Bytea, R"(\x00 Ff)"), R"(\x00ff)");
  EXPECT_EQ(read_back(Bytea, R"(a\\\001)"), R"(\x615c01)");
  for (const std::string text : {R"(\x0)", R"(\xzz)", R"(\400)", R"(a\)"}) {
    EXPECT_EQ(read_back(Bytea, text), "22P02: invalid input syntax for type bytea: \"" + text + "\"");
  }
}

}  // namespace
}  // namespace weir::test
