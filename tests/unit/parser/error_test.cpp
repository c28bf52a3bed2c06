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
                    {"SELECT * FROM s [RANGE 5 @FILL]", "follow TUMBLE"},
                    {"SELECT * FROM s [TUMBLE 5 ROWS @OFFSET 1]", "follow TUMBLE"},
                    {"SELECT * FROM s [TUMBLE 5 OFFSET 1 @OFFSET 2]", "once"},
                    {"SELECT * FROM s [@TUMBEL 5]", R"("TUMBLE")"},
                    {"SELECT * FROM s WINDOW HOPPING (SIZE 1 HOUR, ADVANCE BY @5)", "both"},
                    {"SELECT percentile_cont(a, 1) @WITHIN GROUP (ORDER BY a)", "(fraction)"},
                    {"CREATE STREAM s (a INT DEFAULT 1 @AS (2))", "Keep one"},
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
                                             {"CREATE TABLE t (a @INT[][])", "one dimension"}});
  expect_errors(sqlstate::kInvalidParameter,
                {{"SELECT a::numeric(@39)", "1 and 38"}, {"SELECT a::varchar(@0)", "length"}});
}

TEST(UnsupportedSyntax, IsNamedAndNeverReadAsAnAlias) {
  expect_errors(sqlstate::kNotSupported, {
                                             {"SELECT a @> ALL (SELECT 1)", "ANY or ALL"},
                                             {"ALTER TABLE t ALTER c SET @DEFAULT 1", "SET DEFAULT"},
                                             {"ALTER TABLE t ALTER c @DROP NOT NULL", "DROP NOT NULL"},
                                             {"ALTER TABLE t ALTER c TYPE INT @USING 1", "USING"},
                                             {"ALTER TABLE t @OWNER TO r", "OWNER TO"},
                                             {"ALTER TABLE t ADD @PRIMARY KEY (a)", "primary key"},
                                             {"ALTER TABLE ONLY @t ADD a INT", "ONLY"},
                                             {"CREATE TEMP TABLE t (a INT) @ON COMMIT DROP", "ON COMMIT"},
                                             {"SELECT * FROM @other.a.t", "cross-database"},
                                             {"SELECT '90 minutes'::interval @hour", "unit"},
                                             {"EXPLAIN ANALYZE VERBOSE @SELECT 1", "VERBOSE"},
                                             {"CREATE TABLE t (a INT @UNIQUE)", "UNIQUE"},
                                             {"SELECT * FROM s TABLESAMPLE @SYSTEM (1)", "BERNOULLI"},
                                             {"SELECT * FROM s EMIT @CHANGES", "SUBSCRIBE"},
                                             {"SELECT * FROM s [TUMBLE 5] EMIT @FINAL", "when it closes"},
                                             {"SELECT f() OVER (@GROUPS 1 PRECEDING)", "GROUPS"},
                                             {"SELECT f() OVER (ROWS 1 PRECEDING @EXCLUDE TIES)", "EXCLUDE"},
                                             {"SELECT lag(a) IGNORE @NULLS OVER ()", "IGNORE NULLS"},
                                             {"SELECT mode() @WITHIN GROUP (ORDER BY a)", "after mode"},
                                             {"SELECT * FROM s, LATERAL @(SELECT 1)", "LATERAL"},
                                             {"COPY t TO @'f'", "file"},
                                             {"WITH RECURSIVE @r AS (SELECT 1) TABLE r", "RECURSIVE"},
                                         });
}

TEST(WindowErrors, ImpossibleFramesAndOverridesAreRefused) {
  expect_errors(
      sqlstate::kWindowingError,
      {
          {"SELECT f() OVER (@ROWS 1 FOLLOWING)", "before it starts"},
          {"SELECT f() OVER (@ROWS BETWEEN CURRENT ROW AND 1 PRECEDING)", "before it starts"},
          {"SELECT f() OVER (@ROWS BETWEEN UNBOUNDED FOLLOWING AND UNBOUNDED FOLLOWING)", "before it starts"},
          {"SELECT f() OVER (@ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED PRECEDING)", "before it starts"},
          {"SELECT f() OVER (ORDER BY a, b @RANGE 1 PRECEDING)", "exactly one"},
          {"SELECT f() OVER (w @PARTITION BY a) WINDOW w AS ()", "override PARTITION BY"},
          {"SELECT f() OVER (w @ORDER BY a) WINDOW w AS (ORDER BY b)", "override ORDER BY"},
          {"SELECT f() OVER (@w) WINDOW w AS (ROWS 1 PRECEDING)", "frame clause"},
          {"SELECT 1 WINDOW w AS (), @w AS ()", "already defined"},
      });
}

TEST(WindowErrors, NameIsKnownOnlyInItsOwnSelectAndAfterItsDefinition) {
  expect_errors(sqlstate::kUndefinedObject,
                {
                    {"SELECT (SELECT f() OVER @w) WINDOW w AS ()", "does not exist"},
                    {"SELECT 1 WINDOW w AS () UNION SELECT f() OVER @w", "does not exist"},
                    {"SELECT 1 WINDOW v AS (@w), w AS ()", "does not exist"},
                    {"SELECT 1 WINDOW w AS (ORDER BY f() OVER @w)", "does not exist"},
                    {"UPDATE t SET a = f() OVER @w", "does not exist"},
                });
}

TEST(Encoding, ErrorPointsAtTheBadByteOrTheStringWhoseEscapeMadeIt) {
  expect_errors(sqlstate::kInvalidEncoding, {{"SELECT 'é@\xff'", "UTF-8"},
                                             {"SELECT 1 -- @\xc3", "UTF-8"},
                                             {"SELECT '@\xed\xa0\x80'", "UTF-8"},
                                             {std::string("SELECT @") + '\0', "zero byte"},
                                             {R"(SELECT @E'a\xff')", "UTF-8"},
                                             {R"(SELECT @E'\0')", "zero byte"}});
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
                          {"f(a ORDER BY ", "1", ")"},
                          {"f() OVER (ORDER BY ", "1", ")"},
                          {"f() OVER (ROWS ", "1", " PRECEDING)"},
                          {"1 QUALIFY (SELECT ", "1", ")"},
                          {"1 EMIT EVERY (SELECT ", "1", ")"},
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

TEST(Nesting, CountsWhatEveryClauseHolds) {
  const std::string deepest = "1" + repeat("+1", limits::kNesting);
  for (const char* query :
       {"f(a ORDER BY {})", "f() OVER (PARTITION BY {})",
        "f() OVER (ROWS BETWEEN 1 PRECEDING AND {} FOLLOWING)", "f() OVER w WINDOW w AS (ORDER BY {})",
        "1 QUALIFY {}", "1 EMIT ALLOW LATENESS {}", "1 FROM f({})", "1 FROM s [RANGE 1 SLIDE {}]",
        "1 FROM s [TUMBLE 1 OFFSET {}]", "1 FROM s WINDOW SESSION ({})"}) {
    const std::string sql = "SELECT (SELECT " + fmt::format(fmt::runtime(query), deepest) + ")";
    EXPECT_EQ(error_of(sql).code, sqlstate::kTooComplex) << query;
  }
}

TEST(Nesting, SharedWindowsCannotMultiplyAStatement) {
  for (const Shape& shape : {Shape{"1 FROM s [TUMBLE (SELECT ", "1", ")]"},
                             Shape{"f() OVER w, g() OVER (w) WINDOW w AS (ORDER BY (SELECT ", "1", "))"}}) {
    EXPECT_EQ(error_of(shape.sql(3)).message, "parsed");
    EXPECT_EQ(error_of(shape.sql(40)).code, sqlstate::kTooComplex);
  }
  const std::string wide = "1 WINDOW w AS (PARTITION BY " + repeat("a, ", 1000) + "a)";
  EXPECT_EQ(error_of(Shape{"f() OVER w, ", wide, ""}.sql(1000)).code, sqlstate::kTooComplex);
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
