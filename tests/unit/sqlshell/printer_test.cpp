#include "sqlshell/output/printer.h"

#include <gmock/gmock.h>

#include <sstream>

#include "sqlshell/output/display.h"

namespace weir::shell {
namespace {

std::string print(OutputFormat format, const std::vector<std::vector<Cell>>& rows) {
  std::ostringstream out;
  const auto printer = make_printer(format, {{"s"}, {"n", Heading::Kind::Number}}, out);
  for (const std::vector<Cell>& row : rows) printer->row(row);
  printer->finish();
  return out.str();
}

TEST(Table, AlignsByDisplayWidthAndEscapesControlCharacters) {
  EXPECT_EQ(print(OutputFormat::Table, {{"日本", "1"}, {"\x1b\n", "10"}}),
            " s      |  n\n"
            "--------+----\n"
            " 日本   |  1\n"
            " \\x1b\\n | 10\n"
            "(2 rows)\n\n");
}

TEST(Table, DoesNotHoldALargeResult) {
  std::ostringstream out;
  const auto printer = make_printer(OutputFormat::Table, {{"s"}}, out);
  for (int i = 0; i < 10'000; ++i) printer->row(std::vector<Cell>{"x"});
  EXPECT_GT(out.str().size(), 9000U * 3);
}

TEST(Csv, TellsAnEmptyStringFromNull) {
  EXPECT_EQ(print(OutputFormat::Csv, {{"", std::nullopt}, {"a\"\n", "1"}}), "s,n\n\"\",\n\"a\"\"\n\",1\n");
}

TEST(Json, QuotesNumbersThatJsonLacks) {
  EXPECT_EQ(print(OutputFormat::Json, {{"\"\t", "-Infinity"}, {std::nullopt, "1e+30"}}),
            "{\"s\":\"\\\"\\u0009\",\"n\":\"-Infinity\"}\n{\"s\":null,\"n\":1e+30}\n");
}

TEST(Diagnostic, CaretStandsUnderTheCharacterOnItsScriptLine) {
  const Diagnostic error{
      .severity = "ERROR", .code = "42703", .message = "no x", .hint = "Try y.", .position = 14};
  EXPECT_EQ(render(error, {"SELECT\n'日本', x\nFROM t", 4}),
            "error: no x (42703)\n"
            "  line 5: '日本', x\n"
            "                  ^\n"
            "  hint: Try y.\n");
}

TEST(Diagnostic, LongLineIsCutAroundTheCaret) {
  const std::string text =
      render({.position = 5001}, {std::string(5000, 'a') + "!" + std::string(5000, 'b')});
  EXPECT_THAT(text, testing::HasSubstr("a!b"));
  EXPECT_LT(text.size(), 300U);
}

}  // namespace
}  // namespace weir::shell
