#include <random>

#include "common/limits.h"
#include "connectors/formats/fast_values.h"
#include "reading.h"

namespace weir {
namespace {

using namespace std::string_literals;

const Columns kIdAndName{{"id", TypeId::Integer}, {"name", TypeId::Text}};
const Options kCsv{{"format", "csv"}};
const Options kBinary{{"format", "binary"}};

std::unique_ptr<Format> format_with(const Options& given) {
  OptionReader options(given);
  auto format = copy_format(options);
  options.refuse_unknown();
  return format;
}

Lines decode_in_pieces(std::string_view bytes, const Options& options, const Columns& columns, size_t piece,
                       size_t max_rows) {
  return lines_of([&](Lines& lines) {
    const auto decoder = format_with(options)->decoder(columns, {});
    for (size_t at = 0; at < bytes.size() + piece; at += piece) {
      at < bytes.size() ? decoder->feed(bytes.substr(at, piece)) : decoder->finish();
      while (const auto decoded = decoder->next(max_rows)) show(*decoded, lines);
    }
  });
}

// Also checks that it makes no difference where the bytes are cut.
Lines decode(std::string_view bytes, const Options& options = kCsv, const Columns& columns = kIdAndName) {
  Lines whole = decode_in_pieces(bytes, options, columns, bytes.size() + 1, 1000);
  EXPECT_EQ(decode_in_pieces(bytes, options, columns, 1, 1000), whole);
  EXPECT_EQ(decode_in_pieces(bytes, options, columns, 7, 1), whole);
  return whole;
}

Rows id_and_name_rows(const std::vector<std::optional<std::string>>& names) {
  std::vector<std::vector<Value>> rows;
  for (const auto& name : names) {
    rows.push_back(
        {Value::bigint(std::ssize(rows) + 1), name ? Value::text(*name) : Value::null(TypeId::Text)});
  }
  return Rows::from_values(std::vector<Type>{TypeId::Integer, TypeId::Text}, rows);
}

std::string encode(const Rows& rows, const Options& options) {
  const auto encoder = format_with(options)->encoder({{"id", TypeId::Integer}, {"name", TypeId::Text}}, {});
  std::string bytes;
  encoder->header(bytes);
  for (size_t row = 0; row < rows.count; ++row) encoder->row(rows, row, bytes);
  encoder->trailer(bytes);
  return bytes;
}

TEST(CopyCsv, QuotedEmptyIsTextAndBareEmptyIsNull) {
  EXPECT_THAT(decode("1,\"\"\n2,\n"), ElementsAre("1|", "2|NULL"));
  EXPECT_EQ(encode(id_and_name_rows({"", std::nullopt}), kCsv), "1,\"\"\n2,\n");
}

TEST(CopyCsv, QuotesHideDelimitersQuotesAndLineBreaks) {
  EXPECT_THAT(decode("1,\"a,b\"\n\"2\",\"say \"\"hi\"\" to them all\"\n3,\"x\r\ny\"\n4,a\"b,c\"d\n"),
              ElementsAre("1|a,b", "2|say \"hi\" to them all", "3|x\r\ny", "4|ab,cd"));
}

TEST(CopyCsv, TakesAnyLineEndingAMarkAndBlankLines) {
  for (const char* bytes :
       {"1,a\r\n2,b\r\n", "1,a\r2,b\r", "1,a\n2,b", "\n1,a\n\r\n2,b\n\n", "\uFEFF1,a\n2,b\n"}) {
    EXPECT_THAT(decode(bytes), ElementsAre("1|a", "2|b"));
  }
}

TEST(CopyCsv, EmptyLineIsNullInASingleColumn) {
  EXPECT_THAT(decode("1\r\n\r\n2\r\n", kCsv, {{"id", TypeId::Integer}}), ElementsAre("1", "NULL", "2"));
}

TEST(CopyCsv, BadRowsNameLineColumnAndValueAndKeepTheirPlace) {
  EXPECT_THAT(
      decode("1,\"a\r\nb\"\r\n\r\nx,c\n3\n4,d,e\n5,\xFF\n6,\0\n3000000000,f\n8,g\n"s),
      ElementsAre("1|a\r\nb", AllOf(StartsWith("22P02 line 4, column \"id\": invalid"), HasSubstr("\"x\"")),
                  StartsWith("22P04 line 5: missing data for column \"name\""),
                  StartsWith("22P04 line 6: extra data"), StartsWith("22021 line 7"),
                  StartsWith("22021 line 8"), StartsWith("22003 line 9"), "8|g"));
}

TEST(CopyCsv, OnlyNeededColumnsAreConvertedAndHeldToNotNull) {
  const Columns columns{{"id", TypeId::Integer, false, true}, {"name", TypeId::Text, true, true}};
  EXPECT_THAT(decode("x,a\n,b\n3,\n", kCsv, columns),
              ElementsAre("a", "b", StartsWith("23502 line 3, column \"name\"")));
}

TEST(CopyCsv, RowComesOutOnceWholeWithItsLineAndOutlivesTheDecoder) {
  auto decoder = format_with(kCsv)->decoder(kIdAndName, {});
  decoder->feed("\nx,y\n1,longer than twelve bytes");
  EXPECT_EQ(decoder->next(10)->bad_rows.at(0).raw, "x,y");
  EXPECT_FALSE(decoder->next(10));
  decoder->feed("\r");
  const Decoded decoded = decoder->next(10).value();
  decoder.reset();
  EXPECT_THAT(decoded.lines, ElementsAre(3));
  EXPECT_EQ(decoded.rows.columns[1]->get(0).as<std::string>(), "longer than twelve bytes");
}

TEST(CopyCsv, UnclosedQuoteStopsAfterTheRowsBeforeIt) {
  EXPECT_THAT(decode("1,a\n2,\"b\n3,c\n"),
              ElementsAre("1|a", StartsWith("stop: 22P04 line 2: unterminated")));
  const std::string endless = "1,a\n2,\"" + std::string(limits::kValueBytes, 'b');
  EXPECT_THAT(decode_in_pieces(endless, kCsv, kIdAndName, 8192, 10),
              ElementsAre("1|a", StartsWith("stop: 54000 line 2")));
}

TEST(CopyCsv, RowLongerThanABlockIsRead) {
  const std::string name(600'000, 'n');
  EXPECT_TRUE(decode_in_pieces("1," + name + "\n2,b\n", kCsv, kIdAndName, 1, 10) ==
              Lines({"1|" + name, "2|b"}));
}

TEST(CopyCsv, EndMarkerEndsTheData) {
  EXPECT_THAT(decode("1,a\n\\.\n2,b\n"), ElementsAre("1|a"));
  EXPECT_THAT(decode("\"\\.\"\n\\.", kCsv, {{"name", TypeId::Text}}), ElementsAre("\\."));
}

TEST(CopyCsv, HeaderIsSkippedOrMatched) {
  const Options match{{"format", "csv"}, {"header", "MATCH"}};
  EXPECT_THAT(decode("x\n1,a\n", {{"format", "csv"}, {"header", "true"}}), ElementsAre("1|a"));
  EXPECT_THAT(decode("id,\"name\"\n1,a\n", match), ElementsAre("1|a"));
  EXPECT_THAT(decode("name,id\n1,a\n", match), ElementsAre(HasSubstr("mismatch in header line field 1")));
}

TEST(CopyCsv, ForceQuoteQuotesAllButNull) {
  const Rows rows = id_and_name_rows({"a", std::nullopt});
  EXPECT_EQ(encode(rows, {{"format", "csv"}, {"force_quote", "*"}}), "\"1\",\"a\"\n\"2\",\n");
  EXPECT_EQ(encode(rows, {{"format", "csv"}, {"force_quote", "name"}, {"header", "on"}}),
            "id,name\n1,\"a\"\n2,\n");
}

TEST(CopyText, ReadsEscapes) {
  EXPECT_THAT(decode("1\t\\N\n2\t\\\\N\n3\ta\\tb\\\nc\\x41\\101\\q\\xz\n4\t\n5\t\\0\n", {}),
              ElementsAre("1|NULL", "2|\\N", "3|a\tb\ncAAqxz", "4|", StartsWith("22021 line 6")));
}

TEST(CopyBinary, FaultsStopItAfterTheRowsBefore) {
  const std::string bytes = encode(id_and_name_rows({"a", "b"}), kBinary);
  EXPECT_THAT(decode(bytes.substr(0, bytes.size() - 3), kBinary),
              ElementsAre("1|a", HasSubstr("unexpected EOF")));
  EXPECT_THAT(decode(bytes + "x", kBinary), ElementsAre("1|a", "2|b", HasSubstr("after EOF marker")));
  EXPECT_THAT(decode("1,a\n", kBinary), ElementsAre(HasSubstr("signature")));
  EXPECT_THAT(decode(bytes, kBinary, {kIdAndName[0]}),
              ElementsAre(HasSubstr("field count is 2, expected 1")));
}

TEST(CopyFormat, WhatIsWrittenReadsBack) {
  const Rows rows =
      id_and_name_rows({"", std::nullopt, "a,b;c\td", "\"'\\", "\r\n\b\v", "\\N", "\\.", "nil", " Zoë "});
  Lines expected;
  show({.rows = rows}, expected);
  for (const Options& options : std::vector<Options>{
           {},
           kCsv,
           kBinary,
           {{"delimiter", ";"}, {"header", "true"}, {"encoding", "WIN1252"}},
           {{"format", "csv"}, {"quote", "'"}, {"escape", "\\"}, {"null", "nil"}, {"encoding", "utf-16"}}}) {
    EXPECT_EQ(decode(encode(rows, options), options), expected);
  }
}

TEST(CopyFormat, CharacterOutsideTheEncodingIsAnError) {
  EXPECT_THROW(encode(id_and_name_rows({"東"}), {{"encoding", "latin1"}}), SqlError);
  EXPECT_THAT(decode("1\ta\n2\t\x81\n", {{"encoding", "win1252"}}),
              ElementsAre("1|a", StartsWith("stop: 22021 line 2")));
}

TEST(CopyFormat, RefusesOptionsThatConflict) {
  EXPECT_THAT(decode("", {{"quote", "'"}}), ElementsAre(HasSubstr("QUOTE cannot be used with FORMAT text")));
  EXPECT_THAT(decode("", {{"format", "binary"}, {"null", ""}}),
              ElementsAre(HasSubstr("NULL cannot be used")));
  EXPECT_THAT(decode("", {{"delimiter", "::"}}), ElementsAre(HasSubstr("single one-byte")));
  EXPECT_THAT(decode("", {{"format", "csv"}, {"null", "a,b"}}), ElementsAre(HasSubstr("must not hold")));
  EXPECT_THAT(decode("", {{"encoding", "klingon"}}), ElementsAre(HasSubstr("must name an encoding")));
}

TEST(CopyFormat, QuickTextEqualsOrdinaryTextAtEveryLength) {
  const std::string_view bytes = "abcdefghijklmnopqrstuvwxyz";
  for (size_t size = 0; size < 20; ++size) {
    Text quick;
    read_text(bytes.substr(0, size), quick);
    const Text ordinary(bytes.substr(0, size));
    EXPECT_EQ(std::memcmp(&quick, &ordinary, sizeof quick), 0) << size;
  }
}

TEST(CopyFormat, QuickReadersAgreeWithTheGeneralParser) {
  const std::vector<std::pair<Type, std::string>> samples{
      {TypeId::SmallInt, "-32768"},
      {TypeId::Integer, "2147483647"},
      {TypeId::BigInt, "9223372036854775807"},
      {TypeId::Double, "-1.25e30"},
      {TypeId::Real, "3.4028e38"},
      {{TypeId::Varchar, 4}, "abcde"},
      {TypeId::Date, "2024-02-29"},
      {TypeId::Timestamp, "2024-02-29 23:59:59.1234567"},
      {TypeId::Timestamp, "1970-01-01T00:00:00+02"},
      {TypeId::TimestampTz, "2025-10-26 02:30:00.5-03:30"}};
  const TimeZone zone = TimeZone::named("Europe/Berlin");
  std::mt19937 random(2);
  for (const auto& [type, sample] : samples) {
    const auto decoder = format_with(kCsv)->decoder({{"x", type}}, zone);
    for (int round = 0; round < 1500; ++round) {
      std::string text = sample.substr(0, sample.size() - random() % 2 * (random() % sample.size()));
      if (round % 4 != 0) text[random() % text.size()] = "01234569-+.: Ze/"[random() % 16];
      decoder->feed(text + "\n");
      const Decoded decoded = decoder->next(1).value();
      std::string expected;
      try {
        expected = format_value(parse_value(text, type, zone), {});
      } catch (const SqlError& error) {
        expected = error.code;
      }
      ASSERT_EQ(decoded.bad_rows.empty() ? format_value(decoded.rows.columns[0]->get(0), {})
                                         : std::string(decoded.bad_rows[0].error.code),
                expected)
          << text;
    }
  }
}

}  // namespace
}  // namespace weir
