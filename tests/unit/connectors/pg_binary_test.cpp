#include "connectors/formats/pg_binary.h"

#include <gtest/gtest.h>

#include "tests/unit/common/read_back.h"

namespace weir::test {
namespace {

std::string bytes_of(const std::string& hex) {
  return parse_value("\\x" + hex, TypeId::Bytea, {}).as<std::string>();
}

std::string decoded(Type type, const std::string& hex) {
  return outcome([&] { return format_value(decode_binary(bytes_of(hex), type), {}); });
}

void expect_form(Type type, std::string_view text, const std::string& hex) {
  std::string bytes;
  encode_binary(Column::repeated(parse_value(text, type, {}), 1), 0, bytes);
  EXPECT_EQ(bytes, bytes_of(hex)) << text;
  EXPECT_EQ(decoded(type, hex), text);
}

TEST(PgBinary, NumbersAreBigEndian) {
  expect_form(TypeId::Boolean, "t", "01");
  expect_form(TypeId::SmallInt, "-2", "fffe");
  expect_form(TypeId::Integer, "258", "00000102");
  expect_form(TypeId::BigInt, "1", "0000000000000001");
  expect_form(TypeId::Real, "1.5", "3fc00000");
  expect_form(TypeId::Double, "-2", "c000000000000000");
}

TEST(PgBinary, NumericsAreGroupsOfFourDigits) {
  expect_form(TypeId::Numeric, "0.00", "0000 0000 0000 0002");
  expect_form(TypeId::Numeric, "-12345.60", "0003 0001 4000 0002 0001 0929 1770");
  expect_form(TypeId::Numeric, "100000000", "0001 0002 0000 0000 0001");
  expect_form(TypeId::Numeric, "0.00001", "0001 fffe 0000 0005 03e8");
  expect_form(TypeId::Numeric, "9." + std::string(37, '9'),
              "000b 0000 0000 0025 0009 270f 270f 270f 270f 270f 270f 270f 270f 270f 2328");
}

TEST(PgBinary, TimesCountFromTheYear2000) {
  expect_form(TypeId::Date, "1999-12-31", "ffffffff");
  expect_form(TypeId::Timestamp, "2000-01-01 00:00:01", "00000000000f4240");
  expect_form(TypeId::TimestampTz, "2000-01-01 00:00:00+00", "0000000000000000");
  expect_form(TypeId::Interval, "3 mons 2 days 00:00:00.000001", "0000000000000001 00000002 00000003");
}

TEST(PgBinary, TextIsItsBytesAndJsonbHasAVersion) {
  expect_form(TypeId::Text, "ä", "c3a4");
  expect_form(TypeId::Bytea, "\\x00ff", "00ff");
  expect_form(TypeId::Jsonb, "[1]", "01 5b315d");
}

TEST(PgBinary, ValuesAreHeldToTheirType) {
  EXPECT_EQ(decoded({TypeId::Numeric, 4, 2}, "0001 0000 0000 0000 0064"), "22003: numeric field overflow");
  EXPECT_EQ(decoded({TypeId::Varchar, 1}, "6162"), "22001: value too long for type character varying(1)");
  EXPECT_EQ(decoded(TypeId::Timestamp, "7fffffffffffffff"), "22008: timestamp out of range");
  EXPECT_EQ(decoded(TypeId::Numeric, "0000 0000 c000 0000"), "0A000: type numeric cannot hold \"NaN\"");
}

TEST(PgBinary, MalformedValuesAreRefused) {
  const std::string malformed = "22P03: incorrect binary data format for type ";
  EXPECT_EQ(decoded(TypeId::Integer, "0001"), malformed + "integer");
  EXPECT_EQ(decoded(TypeId::SmallInt, "000001"), malformed + "smallint");
  EXPECT_EQ(decoded(TypeId::Numeric, "0002 0000 0000 0000 0001"), malformed + "numeric");
  EXPECT_EQ(decoded(TypeId::Numeric, "0001 0000 0000 0000 2710"), malformed + "numeric");
  EXPECT_EQ(decoded(TypeId::Jsonb, "02 31"), malformed + "jsonb");
  EXPECT_EQ(decoded(TypeId::Text, "61ff"), R"(22021: invalid byte sequence for encoding "UTF8": "a\xff")");
}

}  // namespace
}  // namespace weir::test
