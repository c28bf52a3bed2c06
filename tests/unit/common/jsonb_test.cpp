#include "common/types/jsonb.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/limits.h"
#include "tests/unit/common/read_back.h"

namespace weir::test {
namespace {

using testing::StartsWith;

std::string canonical(std::string_view text) { return read_back(TypeId::Jsonb, text); }

TEST(Jsonb, KeysAreSortedByLengthAndTheLastDuplicateWins) {
  EXPECT_EQ(canonical(R"( {"bb":1,"c":{"z":[],"y":{}},"a":null,"bb":[true,false]} )"),
            R"({"a": null, "c": {"y": {}, "z": []}, "bb": [true, false]})");
}

TEST(Jsonb, NumbersStayExact) {
  EXPECT_EQ(canonical("[1.50, -0, 1e2, 1.5E-3, 0.05e1, 123456789012345678901234567890123456789012.5]"),
            "[1.50, 0, 100, 0.0015, 0.5, 123456789012345678901234567890123456789012.5]");
  EXPECT_THAT(canonical("1e999999"), StartsWith("22003"));
}

TEST(Jsonb, StringsEscapeOnlyWhatTheyMust) {
  const std::string json = canonical(R"("\u00e4\/\n\u0001\"\\")");
  EXPECT_EQ(json, R"("ä/\n\u0001\"\\")");
  EXPECT_EQ(json_unquote(json), "ä/\n\x01\"\\");
}

TEST(Jsonb, WhatIsNotJsonIsRefused) {
  for (const char* text : {"",         "{",       "[1,]",        "1,2",         "1],[2", "1]",  "01",
                           "1.",       "-",       "+1",          "nul",         "truex", "NaN", R"({"a"})",
                           R"({a:1})", R"("\x")", R"("\ud800")", R"("\u0000")", "[1 2]", "[1}"}) {
    EXPECT_THAT(canonical(text), StartsWith("22P02")) << text;
  }
}

TEST(Jsonb, NestingIsLimited) {
  const std::string deepest = std::string(limits::kNesting, '[') + std::string(limits::kNesting, ']');
  EXPECT_EQ(canonical(deepest), deepest);
  EXPECT_EQ(canonical("[" + deepest + "]"), "54001: JSON is nested more than 1000 levels deep");
}

TEST(Jsonb, PartsAreFoundPastPunctuationInStrings) {
  const std::string json = parse_jsonb(R"({"a": "}\", \"b\": [", "b": [1, {"b": 2}, "]"], "q\"": 3})");
  const std::string_view array = json_member(json, "b").value();
  EXPECT_EQ(json_array_length(array), 3U);
  EXPECT_EQ(json_element(array, 1), R"({"b": 2})");
  EXPECT_EQ(json_element(array, -1), R"("]")");
  EXPECT_EQ(json_element(array, 3), std::nullopt);
  EXPECT_EQ(json_element(array, -4), std::nullopt);
  EXPECT_EQ(json_member(json, "q\""), "3");
  EXPECT_EQ(json_member(array, "b"), std::nullopt);
}

}  // namespace
}  // namespace weir::test
