#include "sqlshell/input/splitter.h"

#include <gmock/gmock.h>

#include "sqlshell/input/copy_command.h"
#include "sqlshell/input/input.h"

namespace weir::shell {
namespace {

using testing::ElementsAre;

std::vector<std::string> split(std::string script) {
  TextInput input(std::move(script));
  Splitter splitter;
  std::vector<std::string> texts;
  while (const auto line = input.read_line(Input::Prompt::NewCommand)) {
    for (const Command& command : splitter.feed(*line, input.line_number())) texts.push_back(command.text);
  }
  if (const auto last = splitter.finish()) texts.push_back(last->text);
  return texts;
}

TEST(Splitter, SemicolonInQuotesOrCommentsEndsNothing) {
  for (const std::string statement : {"a 'x;''\n;';", "a \"x;\"\";\";", "a E'\\';''\\';';", "a $$;$$;",
                                      "a $t$ $$; $t$;", "a /* /* ; */\n; */;", "a -- ;\n;"}) {
    EXPECT_THAT(split(statement + " b"), ElementsAre(statement, "b"));
  }
}

TEST(Splitter, NamesAndParametersOpenNoQuote) {
  EXPECT_THAT(split("a$b$ $1; date'\\'; c"), ElementsAre("a$b$ $1;", "date'\\';", "c"));
}

TEST(Splitter, CommentsBetweenStatementsAreDropped) {
  EXPECT_THAT(split("// it's\n/* a\n */ a;; -- b\n// c;"), ElementsAre("a;"));
}

TEST(Splitter, SiddhiHasCommentsAndBlocksOfItsOwn) {
  for (const std::string statement : {"from s // it's; here\ninsert into t;",
                                      "Partition with (k of s) begin from s insert into t;\nEND ;"}) {
    EXPECT_THAT(split(statement + " b // c; d"), ElementsAre(statement, "b // c;", "d"));
  }
}

TEST(Splitter, UnfinishedCommentIsLeftForTheServerToRefuse) {
  EXPECT_THAT(split("a; /* b"), ElementsAre("a;", "/* b"));
}

TEST(Splitter, BackslashCommandTakesTheRestOfItsLine) {
  EXPECT_THAT(split("a; \\copy t from 'x;y'\nb '\n\\q'"),
              ElementsAre("a;", "\\copy t from 'x;y'", "b '\n\\q'"));
}

TEST(CopyCommand, FindsTheDirectionOutsideParenthesesAndQuotes) {
  const CopyCommand command = parse_copy_command("(SELECT ')' FROM t) TO 'it''s here.csv' (FORMAT csv)");
  EXPECT_EQ(command.sql, "COPY (SELECT ')' FROM t) TO STDOUT (FORMAT csv)");
  EXPECT_EQ(command.path, "it's here.csv");
  EXPECT_EQ(parse_copy_command("\"to\"(a, b) from stdin").path, std::nullopt);
  EXPECT_THROW(parse_copy_command("t from"), CommandError);
}

}  // namespace
}  // namespace weir::shell
