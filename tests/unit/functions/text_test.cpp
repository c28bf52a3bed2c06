#include <gmock/gmock.h>

#include <random>

#include "tests/unit/functions/call.h"

namespace weir::test {
namespace {

using testing::StartsWith;

Arg bytes(std::string_view text) { return {TypeId::Bytea, text}; }

TEST(Text, PositionsCountCharacters) {
  EXPECT_EQ(call("length", {"héllo"}), "5");
  EXPECT_EQ(call("octet_length", {"héllo"}), "6");
  EXPECT_EQ(call("strpos", {"héllo", "l"}), "3");
  EXPECT_EQ(call("substr", {"héllo", 2, 2}), "él");
  EXPECT_EQ(call("left", {"héllo", -3}), "hé");
  EXPECT_EQ(call("right", {"héllo", 4}), "éllo");
  EXPECT_EQ(call("reverse", {"héllo"}), "olléh");
  EXPECT_EQ(call("substring", {bytes("héllo"), 2, 1}), "\\xc3");
}

TEST(Substring, MayStartBeforeOrAfterTheText) {
  EXPECT_EQ(call("substring", {"hello", -1, 4}), "he");
  EXPECT_EQ(call("substring", {"hello", 9}), "");
  EXPECT_THAT(call("substring", {"hello", 1, -1}), StartsWith("22011"));
}

TEST(Substring, OutlivesItsArgument) {
  EXPECT_EQ(call("substring", {"a text too long to be inline", 3}), "text too long to be inline");
}

TEST(Text, CaseFollowsUnicode) {
  EXPECT_EQ(call("upper", {"az@[`{"}), "AZ@[`{");
  EXPECT_EQ(call("upper", {"straße é"}), "STRAßE É");
  EXPECT_EQ(call("lower", {"ÀB"}), "àb");
  EXPECT_EQ(call("initcap", {"éCOLE o'neil 2nd"}), "École O'Neil 2nd");
}

TEST(Text, TrimsAndPadsWithWholeCharacters) {
  EXPECT_EQ(call("btrim", {"  a b "}), "a b");
  EXPECT_EQ(call("ltrim", {"éxèé", "xé"}), "èé");
  EXPECT_EQ(call("rtrim", {"éxèé", "xé"}), "éxè");
  EXPECT_EQ(call("lpad", {"a", 4, "éx"}), "éxéa");
  EXPECT_EQ(call("rpad", {"héllo", 2}), "hé");
}

TEST(Text, ReplacesAndSplits) {
  EXPECT_EQ(call("replace", {"aaa", "aa", "b"}), "ba");
  EXPECT_EQ(call("translate", {"héllo", "élo", "Eł"}), "hEłł");
  EXPECT_EQ(call("split_part", {"a::b::c", "::", 2}), "b");
  EXPECT_EQ(call("split_part", {"a::b::c", "::", -3}), "a");
  EXPECT_EQ(call("split_part", {"a::b::c", "::", 4}), "");
}

TEST(Concat, SkipsNullsUnlikeTheOperator) {
  const Arg null = Value::null(TypeId::Text);
  EXPECT_EQ(call("||", {"a", null}), "NULL");
  EXPECT_EQ(call("concat", {"a", null, 1, 2.5}), "a12.5");
  EXPECT_EQ(call("concat_ws", {",", null, "", "a", null, 1}), ",a,1");
  EXPECT_EQ(call("concat_ws", {null, "a"}), "NULL");
}

TEST(Text, ResultsPastTheLimitAreRefused) {
  const Arg long_text = Value::text(std::string(10'000, 'a'));
  EXPECT_THAT(call("repeat", {"ab", 2'000'000'000}), StartsWith("54000"));
  EXPECT_THAT(call("lpad", {"a", 2'000'000'000}), StartsWith("54000"));
  EXPECT_THAT(call("replace", {long_text, "a", long_text}), StartsWith("54000"));
}

TEST(Encoding, DecodeUndoesEncode) {
  EXPECT_EQ(call("encode", {bytes("\\x00ff"), "hex"}), "00ff");
  EXPECT_EQ(call("encode", {bytes("weir"), "base64"}), "d2Vpcg==");
  for (std::string data; data.size() < 120; data += static_cast<char>(data.size() * 37)) {
    const Value value{TypeId::Bytea, data};
    for (const char* format : {"hex", "base64"}) {
      EXPECT_EQ(call("decode", {Value::text(call("encode", {value, format})), format}),
                format_value(value, {}));
    }
  }
}

TEST(Encoding, BadInputIsRefused) {
  EXPECT_THAT(call("decode", {"abc", "hex"}), StartsWith("22023"));
  EXPECT_EQ(call("decode", {"é", "base64"}), "22023: invalid base64 digit: \"é\"");
  EXPECT_THAT(call("decode", {"YQ", "base64"}), StartsWith("22023"));
  EXPECT_THAT(call("chr", {0}), StartsWith("54000"));
  EXPECT_THAT(call("chr", {0xD800}), StartsWith("54000"));
}

TEST(Encoding, NumbersAreCodePointsOrTwosComplement) {
  EXPECT_EQ(call("chr", {8364}), "€");
  EXPECT_EQ(call("ascii", {"€uro"}), "8364");
  EXPECT_EQ(call("to_hex", {-1}), "ffffffff");
}

TEST(Like, AgreesWithTheEquivalentRegularExpression) {
  const std::pair<const char*, const char*> symbols[] = {{"a", "a"}, {"é", "é"}, {"%", ".*"}, {"_", "."}};
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    std::string text;
    std::string pattern;
    std::string regex;
    for (auto n = random() % 7; n > 0; --n) text += symbols[random() % 2].first;
    for (auto n = random() % 7; n > 0; --n) {
      const auto& [in_pattern, in_regex] = symbols[random() % 4];
      pattern += in_pattern;
      regex += in_regex;
    }
    ASSERT_EQ(call("~~", {text.c_str(), pattern.c_str()}),
              call("~", {text.c_str(), Value::text("^" + regex + "$")}))
        << text << " LIKE " << pattern;
  }
}

TEST(Like, ManyWildcardsDoNotBacktrack) {
  EXPECT_EQ(
      call("~~", {Value::text(std::string(5000, 'a')), Value::text(call("repeat", {"%a", 200}) + "%b%")}),
      "f");
}

TEST(Like, EscapesMakeWildcardsPlain) {
  EXPECT_EQ(call("~~", {"5%", "5\\%"}), "t");
  EXPECT_EQ(call("~~", {"55", "5\\%"}), "f");
  EXPECT_EQ(call("like_escape", {"!%!!\\", "!"}), "\\%\\!\\\\");
  EXPECT_THAT(call("~~", {"ab", "a\\"}), StartsWith("22025"));
}

TEST(Like, IlikeIgnoresCase) { EXPECT_EQ(call("~~*", {"École", "é%LE"}), "t"); }

TEST(Patterns, MayChangeFromRowToRow) {
  for (const char* name : {"~~", "~"}) {
    const Kernel kernel = find_function(name, {TypeId::Text, TypeId::Text}).make_kernel({});
    const auto match = [&](const char* pattern) {
      return run_on_one_row(kernel, {"a", pattern}, TypeId::Boolean, {});
    };
    EXPECT_EQ(match("a"), "t");
    EXPECT_THAT(match("\\"), StartsWith("220"));
    EXPECT_THAT(match("\\"), StartsWith("220"));
    EXPECT_EQ(match("b"), "f");
  }
}

TEST(Regex, FollowsPostgresWhereRe2Differs) {
  EXPECT_EQ(call("substring", {"abc", "a|ab"}), "ab");
  EXPECT_EQ(call("substring", {"<a><b>", "<(.*?)>"}), "a");
  EXPECT_EQ(call("~", {"a\nb", "a.b"}), "t");
  EXPECT_EQ(call("~*", {"a Word", "\\yword\\y"}), "t");
  EXPECT_EQ(call("regexp_like", {"a\nb", "^b", "n"}), "t");
}

TEST(Regex, ReplacesTheFirstMatchOrAllOrTheNth) {
  EXPECT_EQ(call("regexp_replace", {"ab ab", "(a)(b)", "\\2\\1[\\&]"}), "ba[ab] ab");
  EXPECT_EQ(call("regexp_replace", {"ébc", "b*", "X", "g"}), "XéXXcX");
  EXPECT_EQ(call("regexp_replace", {"aaaa", "a", "X", 2, 2}), "aaXa");
}

TEST(Regex, CountsAndFindsFromAPosition) {
  EXPECT_EQ(call("regexp_count", {"é1 22 333", "\\d+", 3}), "2");
  EXPECT_EQ(call("regexp_substr", {"é1 22 333", "\\d+", 1, 2}), "22");
  EXPECT_EQ(call("regexp_substr", {"é1 22 333", "\\d+", 1, 4}), "NULL");
}

TEST(Regex, UnsupportedSyntaxIsAnError) {
  EXPECT_THAT(call("~", {"aa", "(a)\\1"}), StartsWith("2201B: invalid regular expression"));
  EXPECT_EQ(call("regexp_like", {"a", "a", "z"}), "22023: invalid regular expression option: \"z\"");
}

}  // namespace
}  // namespace weir::test
