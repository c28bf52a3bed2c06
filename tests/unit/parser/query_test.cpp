#include "tests/unit/parser/support.h"

namespace weir::test {
namespace {

using Cases = std::vector<std::pair<const char*, const char*>>;

void expect_exprs(const Cases& cases) {
  for (const auto& [sql, tree] : cases) EXPECT_EQ(shown_expr(sql), tree) << sql;
}

void expect_queries(const Cases& cases) {
  for (const auto& [sql, tree] : cases) EXPECT_EQ(shown_query(sql), tree) << sql;
}

TEST(Tokens, FollowPostgresRules) {
  expect_exprs({
      {"/* 窗口 /* nested */ */ 7 -- rest", "7"},
      {"1e17, .5, 5., 1E-3, $12", "1e17, .5, 5., 1E-3, $12"},
      {R"('it''s', 'a\', E'a\n\'\x41\101\u00e9\uD83D\uDE00')", "'it's', 'a\\', 'a\n'AAé😀'"},
      {"$$a'b;$$, $Tag$ $$ $tag$ $Tag$", "'a'b;', ' $$ $tag$ '"},
      {R"(Größe, 名前, "Mixed""Case", a$1)", "größe, 名前, Mixed\"Case, a$1"},
      {"a<-1, 2*-3", "<(a, -1), *(2, -3)"},
  });
}

TEST(Tokens, ScriptLosesItsEmptyStatementsAndComments) {
  EXPECT_EQ(parse_sql("// it's\nSELECT 1;; SELECT ';'; // don't").size(), 2);
  EXPECT_TRUE(parse_sql(" ; -- ping").empty());
  EXPECT_TRUE(parse_sql("").empty());
}

TEST(Tokens, OffsetsCountBytesFromTheStartOfTheScript) {
  const auto query = std::get<ast::QueryPtr>(parse_sql("SELECT 'é'; SELECT a + b").at(1).body);
  EXPECT_EQ(std::get<ast::Select>(query->body).items[0].expr->offset, 22);
}

TEST(Names, EverydayWordsAreColumnsTablesAndAliases) {
  for (const std::string word :
       {"time",  "timestamp", "type",     "value",  "temp",   "minutes", "key",   "session", "start",
        "count", "text",      "date",     "level",  "rows",   "range",   "now",   "first",   "last",
        "user",  "position",  "interval", "values", "filter", "after",   "until", "stream",  "double"}) {
    EXPECT_EQ(shown_query(fmt::format(
                  "SELECT {0}, 1 {0}, {0} {0} FROM {0} {0} [PARTITION BY {0} ROWS 1] WHERE {0}", word)),
              fmt::format("{{{0}, 1 as {0}, {0} as {0} from {0}[rows of 1 by {0}] as {0} where {0}}}", word));
    EXPECT_EQ(parse_as<ast::Create>(fmt::format("CREATE TABLE t ({} INT)", word)).columns.at(0).name.text,
              word);
  }
}

TEST(Names, ColumnCalledValuesStartsNoRows) { EXPECT_EQ(shown_expr("values, (1)"), "values, 1"); }

TEST(Names, AnyKeywordMayFollowAsOrADot) {
  expect_exprs({{"t.select AS from, s.t.end AS case, s.t.*, window, offset",
                 "t.select as from, t.end as case, t.*, window, offset"}});
}

TEST(Operators, BindAsInPostgres) {
  expect_exprs({
      {"a - b - c * d ^ e", "-(-(a, b), *(c, ^(d, e)))"},
      {"-2 ^ 2, -a::int, - -1, -1::int", "^(-2, 2), -(a::integer), 1, -(1::integer)"},
      {"a || b + c = d", "=(||(a, +(b, c)), d)"},
      {"a OR b AND NOT c = d AND e OR f", "or(a, and(b, not(=(c, d)), e), f)"},
      {"a = b IS NULL, a IS NULL = b", "is_null(=(a, b)), =(is_null(a), b)"},
      {"a = NOT b AND c", "and(=(a, not(b)), c)"},
      {"a BETWEEN 1 AND 2 + 3 AND b", "and(and(>=(a, 1), <=(a, +(2, 3))), b)"},
      {"j -> 'a' ->> 'b' LIKE 'x' || y", "~~(->>(->(j, 'a'), 'b'), ||('x', y))"},
      {"a + t AT TIME ZONE 'UTC'", "+(a, timezone('UTC', t))"},
  });
}

TEST(Operators, SpellingsOfOneIdeaBecomeOneNode) {
  expect_exprs({
      {"a != b, a !~* b, a NOT ILIKE b", "<>(a, b), not(~*(a, b)), not(~~*(a, b))"},
      {"a LIKE b ESCAPE '!'", "~~(a, like_escape(b, '!'))"},
      {"a IS NOT NULL, a NOTNULL, a IS UNKNOWN", "not(is_null(a)), not(is_null(a)), is_null(a)"},
      {"a IS TRUE, a IS NOT FALSE", "not(is_distinct_from(a, true)), is_distinct_from(a, false)"},
      {"a IS NOT DISTINCT FROM b", "not(is_distinct_from(a, b))"},
      {"a NOT IN (1, 2), a NOT BETWEEN 1 AND 2", "not(in(a, 1, 2)), not(and(>=(a, 1), <=(a, 2)))"},
      {"a = ANY (SELECT 1), a <> ALL (SELECT 1)", "a in {1}, not(a in {1})"},
      {"CASE a WHEN 1 THEN 2 END", "case(=(a, 1), 2, null)"},
  });
}

TEST(Calls, SpecialSyntaxBecomesAFunction) {
  expect_exprs({
      {"EXTRACT(Year FROM t), POSITION(a || b IN c)", "extract('year', t), strpos(c, ||(a, b))"},
      {"SUBSTRING(s FROM 2 FOR 3), SUBSTRING(s FOR 3), substring(s, 2)",
       "substring(s, 2, 3), substring(s, 1, 3), substring(s, 2)"},
      {"TRIM(s), TRIM(LEADING 'x' FROM s), TRIM(TRAILING FROM s), trim(s, 'x')",
       "btrim(s), ltrim(s, 'x'), rtrim(s), btrim(s, 'x')"},
      {"CURRENT_DATE, CURRENT_TIMESTAMP, current_schema(), SESSION_USER",
       "now()::date, now(), current_schema(), session_user()"},
      {"pg_catalog.version(), left(s, 1), count(*)", "version(), left(s, 1), count(*)"},
      {"count(DISTINCT a) FILTER (WHERE b)", "count(distinct a filter b)"},
  });
}

TEST(Types, KeepTheirLengthsAndMakeLiteralsIntoCasts) {
  expect_exprs({
      {"a::numeric(38, 2), a::character varying(5), a::float(24)",
       "a::numeric(38,2), a::character varying(5), a::real"},
      {"CAST(a AS TIMESTAMP(6) WITH TIME ZONE), TRY_CAST(a AS pg_catalog.int8)",
       "a::timestamp with time zone, a::?bigint"},
      {"DATE '2024-01-01' day", "'2024-01-01'::date as day"},
      {"INTERVAL '5' SECOND, INTERVAL 5 min, INTERVAL '1 day' d",
       "'5 seconds'::interval, '5 minutes'::interval, '1 day'::interval as d"},
  });
}

TEST(Queries, BracketsHoldAQueryOrAValueByWhatFollows) {
  expect_exprs({
      {"((SELECT 1)), ((SELECT 1) + 2), f((SELECT 1))", "{1}, +({1}, 2), f({1})"},
      {"((SELECT 1) UNION (SELECT 2)), EXISTS (VALUES (1))", "{{1} union {2}}, exists{values (1)}"},
      {"a IN ((SELECT 1)), a IN ((SELECT 1), 2)", "a in {1}, in(a, {1}, 2)"},
  });
  expect_queries({{"SELECT 1 FROM ((SELECT 1) a JOIN b USING (x))", "{1 from ({1} as a join b using x)}"}});
}

TEST(Queries, HoldTheirClauses) {
  expect_queries({
      {"SELECT DISTINCT ON (a) b FROM t GROUP BY a + 1 AS k HAVING c ORDER BY a DESC, b NULLS FIRST LIMIT "
       "ALL OFFSET 2",
       "{b distinct on a from t group +(a, 1) as k having c order a desc nulls first, b nulls first skip 2}"},
      {"SELECT 1 UNION ALL SELECT 2 INTERSECT SELECT 3 LIMIT 1",
       "{{1} union all {{2} intersect {3}} limit 1}"},
      {"(TABLE t LIMIT 5) ORDER BY a FETCH FIRST ROW ONLY", "{{* from t limit 5} order a limit 1}"},
      {"WITH w AS (SELECT 1) SELECT * FROM w FETCH NEXT 3 ROWS ONLY", "{* from w with w {1} limit 3}"},
      {"SELECT * FROM a, b LEFT OUTER JOIN c ON p NATURAL JOIN weir.d",
       "{* from (a join ((b left c on p) natural join weir.d))}"},
      {"SELECT * FROM (VALUES (1, 'a')) v (n, s)", "{* from {values (1, 'a')} as v naming n, s}"},
      {"SELECT ISTREAM(DISTINCT a, b) FROM s", "{istream{distinct a, b from s}}"},
      {"SELECT * FROM (DSTREAM(TABLE t) d CROSS JOIN u)", "{* from ({dstream{* from t}} as d join u)}"},
  });
}

TEST(Windows, FollowAnySourceWithTheAliasOnEitherSide) {
  expect_queries({
      {"SELECT * FROM s a [PARTITION BY k, j ROWS 2 PRECEDING WHERE p]",
       "{* from s[rows of 2 by k, j where p] as a}"},
      {"SELECT * FROM s [RANGE 500 ms] AS a", "{* from s[range of '500 milliseconds'::interval] as a}"},
      {"SELECT * FROM s [RANGE 10 PRECEDING]", "{* from s[range of 10]}"},
      {"SELECT * FROM (TABLE s) [ROWS $1 RECENT]", "{* from {* from s}[recent of $1]}"},
      {"SELECT * FROM ISTREAM(TABLE t) [NOW] i", "{* from {istream{* from t}}[now] as i}"},
      {"SELECT * FROM s [ROWS UNBOUNDED PRECEDING]", "{* from s[unbounded]}"},
  });
}

}  // namespace
}  // namespace weir::test
