#include "common/limits.h"
#include "tests/unit/parser/support.h"

namespace weir::test {
namespace {

using testing::HasSubstr;

// In `sql`, an @ marks where the error must point. `words` are in its message or its hint.
void expect_errors(sqlstate::Code code, const std::vector<std::pair<std::string, const char*>>& cases) {
  for (auto [sql, words] : cases) {
    SCOPED_TRACE(sql);
    const size_t offset = sql.find('@');
    const SqlError error = error_of(sql.erase(offset, 1));
    EXPECT_EQ(error.code, code);
    EXPECT_EQ(error.offset, offset);
    EXPECT_THAT(error.message + " " + error.hint, HasSubstr(words));
  }
}

TEST(SyntaxErrors, PointAtTheTokenAndOfferAWayForward) {
  expect_errors(sqlstate::kSyntaxError,
                {
                    {"@SELEC 1", R"(syntax error at or near "SELEC" Did you mean "SELECT"?)"},
                    {"SELECT a FORM @t", R"("FROM")"},
                    {"SELECT * FROM t WHER @a = 1", R"("WHERE")"},
                    {"SELECT 1 +@", "syntax error at end of input"},
                    {"SELECT (1@", R"x(")" is missing)x"},
                    {"SELECT * FROM calls [ROWS 2@;", R"(near ";")"},
                    {"SELECT * FROM t GROUP @a", "Expected BY."},
                    {"SELECT @order FROM t", "reserved word"},
                    {"SELECT 7 @// 2", "only between statements"},
                    {"SELECT a < b @< c", "do not chain"},
                    {"SELECT a @BETWEEN 1", "AND"},
                    {"SELECT a @ESCAPE 'x'", "LIKE"},
                    {"SELECT * FROM s [RANGE 5 MINUTES @RECENT]", "ROWS n RECENT"},
                    {"SELECT * FROM s [RANGE 5 @fortnights]", "fortnights"},
                    {"SELECT INTERVAL '90 minutes' @HOUR", "plain number"},
                    {"INSERT INTO t VALUES (1), (2) @(3)", R"(near "(")"},
                    {"CREATE TABLE t (@a)", "has no type"},
                    {"CREATE VIEW @v", "needs a query"},
                    {"SELECT @'it''s", "unterminated quoted string"},
                    {"SELECT @$a$ b", "unterminated dollar-quoted"},
                    {"SELECT @/* /* */", "unterminated /* comment"},
                    {"SELECT @\"\"", "zero-length"},
                    {"SELECT @0x1F", "trailing junk"},
                });
}

TEST(TypeErrors, NameTheNearestTypeOrTheBounds) {
  expect_errors(sqlstate::kUndefinedObject, {{"SELECT a::@integr", "integer"},
                                             {"SELECT a::@json", "JSONB"},
                                             {"SELECT a::@char(3)", "TEXT"},
                                             {"CREATE TABLE t (a @INT[])", "array"}});
  expect_errors(sqlstate::kInvalidParameter,
                {{"SELECT a::numeric(@39)", "1 and 38"}, {"SELECT a::varchar(@0)", "length"}});
}

TEST(UnsupportedSyntax, IsNamedAndNeverReadAsAnAlias) {
  expect_errors(sqlstate::kNotSupported, {
                                             {"SELECT * FROM s [RANGE 10 @SLIDE 5]", "SLIDE"},
                                             {"SELECT * FROM s [@TUMBLE 1 MINUTE]", "TUMBLE"},
                                             {"SELECT * FROM s [PARTITION BY k @SESSION 5]", "SESSION"},
                                             {"SELECT * FROM s @WINDOW TUMBLING (SIZE 5)", "WINDOW"},
                                             {"SELECT * FROM s @EMIT", "EMIT"},
                                             {"SELECT * FROM s @QUALIFY a", "QUALIFY"},
                                             {"SELECT sum(a) @OVER ()", "OVER"},
                                             {"SELECT @RSTREAM(a) FROM s", "RSTREAM"},
                                             {"SELECT * FROM PATTERN @(a=s -> b=s)", "PATTERN"},
                                             {"SELECT * FROM generate_series@(1, 2)", "function in FROM"},
                                             {"SELECT string_agg(a, ',' @ORDER BY a)", "ORDER BY"},
                                             {"SELECT a @> ALL (SELECT 1)", "ANY or ALL"},
                                             {"CREATE @FUNCTION f() RETURNS INT RETURN 1", "FUNCTION"},
                                             {"@ALTER TABLE t ADD COLUMN c INT", "ALTER"},
                                             {"EXPLAIN ANALYZE @SELECT 1", "ANALYZE"},
                                             {"EXPLAIN (@FORMAT json) SELECT 1", "options"},
                                             {"CREATE STREAM s (a INT, b INT @AS (a + 1))", "computed"},
                                             {"CREATE TABLE t (a INT @UNIQUE)", "UNIQUE"},
                                             {"COPY t TO @'f'", "file"},
                                             {"WITH RECURSIVE @r AS (SELECT 1) TABLE r", "RECURSIVE"},
                                         });
}

TEST(Encoding, MustBeUtf8AlsoAfterEscapes) {
  for (const char* sql : {"SELECT '\xff'", "SELECT 1 -- \xc3", R"(SELECT E'\xff')", R"(SELECT E'\0')"}) {
    EXPECT_EQ(error_of(sql).code, sqlstate::kInvalidEncoding) << sql;
  }
}

// SELECT, then `before` many times, then `core`, then `after` as many times.
struct Shape {
  std::string before;
  std::string core;
  std::string after;

  std::string sql(size_t times) const {
    return "SELECT " + repeat(before, times) + core + repeat(after, times);
  }
};

TEST(Nesting, IsAcceptedUpToTheLimitAndRefusedBeyond) {
  const Shape shapes[] = {{"(", "1", ")"},
                          {"(", "SELECT 1", ")"},
                          {"(SELECT ", "1", ")"},
                          {"* FROM (SELECT ", "1", ")"},
                          {"f(", "1", ")"},
                          {"a IN (", "1", ")"},
                          {"CASE WHEN a THEN ", "1", " END"},
                          {"", "1", "+1"},
                          {"NOT ", "a", ""},
                          {"- ", "a", ""},
                          {"", "1", "::int"},
                          {"", "1 FROM t", ", t"},
                          {"", "1 FROM t", " CROSS JOIN t"},
                          {"", "1", " UNION SELECT 1"}};
  for (const Shape& shape : shapes) {
    EXPECT_EQ(error_of(shape.sql(limits::kNesting)).message, "parsed") << shape.sql(2);
    EXPECT_EQ(error_of(shape.sql(limits::kNesting + 1)).code, sqlstate::kTooComplex) << shape.sql(2);
  }
}

TEST(Nesting, LongChainsAreRefusedWithoutOverflowingTheStack) {
  EXPECT_EQ(error_of(Shape{"", "1", "+1"}.sql(100'000)).code, sqlstate::kTooComplex);
  EXPECT_EQ(error_of(Shape{"NOT ", "a", ""}.sql(100'000)).code, sqlstate::kTooComplex);
  EXPECT_EQ(error_of(Shape{"(", "1", repeat("+1", 100) + ")"}.sql(100)).code, sqlstate::kTooComplex);
}

TEST(Nesting, FlatListsAreNotDeep) {
  EXPECT_EQ(error_of(Shape{"", "a", " OR a = 1"}.sql(5000)).message, "parsed");
  EXPECT_EQ(error_of("SELECT a IN (" + repeat("1, ", 5000) + "1)").message, "parsed");
}

TEST(Nesting, RepeatedSubjectsCannotGrowExponentially) {
  EXPECT_EQ(error_of(Shape{"(", "a", " BETWEEN 1 AND 2)"}.sql(40)).code, sqlstate::kTooComplex);
  EXPECT_EQ(error_of(Shape{"CASE ", "a", " WHEN 1 THEN 1 WHEN 2 THEN 2 END"}.sql(40)).code,
            sqlstate::kTooComplex);
}

}  // namespace
}  // namespace weir::test
