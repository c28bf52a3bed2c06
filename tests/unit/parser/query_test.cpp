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
       {"time",   "timestamp", "type",     "value",        "temp",     "minutes",  "key",        "session",
        "start",  "count",     "text",     "date",         "level",    "rows",     "range",      "now",
        "first",  "last",      "user",     "position",     "interval", "values",   "filter",     "after",
        "until",  "stream",    "double",   "accumulating", "allow",    "current",  "discarding", "every",
        "fill",   "following", "function", "groups",       "hopping",  "lateness", "pattern",    "retracting",
        "return", "returns",   "size",     "slide",        "tumble",   "tumbling", "within"}) {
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

TEST(Names, WordsOfWindowsAreNamesNextToTheirSyntax) {
  expect_queries({
      {"SELECT f(a) within GROUP BY every", "{f(a) as within group every}"},
      {"SELECT * FROM s [PARTITION BY tumble TUMBLE fill FILL] slide",
       "{* from s[hop of fill slide fill fill by tumble] as slide}"},
      {"SELECT f() OVER session FROM s WINDOW session AS (ORDER BY groups ROWS current PRECEDING)",
       "{f() over(rows -current..current order groups) from s}"},
      {"SELECT emit, qualify, over FROM window EMIT", "{emit, qualify, over from window emit}"},
  });
}

TEST(Windows, ClosingOnesHaveASizeASlideAndOptions) {
  expect_queries({
      {"SELECT * FROM s [RANGE 1 HOUR SLIDE INTERVAL '5' MINUTE]",
       "{* from s[hop of '1 hours'::interval slide '5 minutes'::interval]}"},
      {"SELECT * FROM s [PARTITION BY k TUMBLE 6 OFFSET -2 TIME ZONE 'Europe/Berlin' FILL WHERE p]",
       "{* from s[hop of 6 slide 6 shift -2 zone Europe/Berlin fill by k where p]}"},
      {"SELECT * FROM s [PARTITION BY k SESSION 10 s]", "{* from s[session of '10 seconds'::interval by k]}"},
      {"SELECT * FROM s [ROWS 5 SLIDE 2]", "{* from s[count of 5 slide 2]}"},
      {"SELECT * FROM s [TUMBLE 5 ROWS]", "{* from s[count of 5 slide 5]}"},
  });
}

TEST(Windows, KsqlSpellingCountsRowsWithABareInteger) {
  expect_queries({
      {"SELECT k FROM s WINDOW TUMBLING (SIZE 1 DAY) WHERE p GROUP BY k",
       "{k from s window[hop of '1 days'::interval slide '1 days'::interval] where p group k}"},
      {"SELECT k FROM s WINDOW HOPPING (SIZE 10, ADVANCE BY 1)", "{k from s window[count of 10 slide 1]}"},
      {"SELECT k FROM s WINDOW SESSION (5) WINDOW w AS ()", "{k from s window[session of 5]}"},
  });
}

TEST(Emit, EndsAWholeQuery) {
  expect_queries({
      {"TABLE s ORDER BY a LIMIT 3 EMIT EVERY 2 ROWS DISCARDING",
       "{* from s order a limit 3 emit rows 2 discarding}"},
      {"TABLE s EMIT EVERY 1 min ALLOW LATENESS 4 ACCUMULATING",
       "{* from s emit every '1 minutes'::interval lateness 4 accumulating}"},
      {"TABLE s UNION TABLE t EMIT RETRACTING", "{{* from s} union {* from t} emit retracting}"},
      {"(TABLE s EMIT EVERY 1) LIMIT 2", "{{* from s emit every 1} limit 2}"},
      {"SELECT * FROM ((TABLE s) EMIT EVERY 1)", "{* from {* from s emit every 1}}"},
  });
}

TEST(Over, HasAFrameEvenIfNoneIsWritten) {
  expect_exprs({
      {"count(*) FILTER (WHERE p) OVER () n", "count(* filter p) over(range first..current) as n"},
      {"f() OVER (PARTITION BY k ORDER BY t ROWS 9 PRECEDING)", "f() over(rows -9..current by k order t)"},
      {"f() OVER (ORDER BY t RANGE BETWEEN 1 HOUR PRECEDING AND INTERVAL '1' SECOND FOLLOWING)",
       "f() over(range -'1 hours'::interval..+'1 seconds'::interval order t)"},
      {"f() OVER (ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)", "f() over(rows current..last)"},
      {"f() OVER (RANGE UNBOUNDED PRECEDING)", "f() over(range first..current)"},
  });
}

TEST(Over, NamedWindowsAreResolvedInEveryClause) {
  expect_queries({
      {"SELECT f() OVER (v ROWS 1 PRECEDING) WINDOW w AS (PARTITION BY k), v AS (w ORDER BY t)",
       "{f() over(rows -1..current by k order t)}"},
      {"SELECT 1 WINDOW w AS (ROWS CURRENT ROW) QUALIFY f() OVER w ORDER BY g() OVER w",
       "{1 qualify f() over(rows current..current) order g() over(rows current..current)}"},
      {"SELECT (SELECT 1 WINDOW w AS ()) QUALIFY f() OVER w WINDOW w AS (ORDER BY t)",
       "{{1} qualify f() over(range first..current order t)}"},
  });
}

TEST(Calls, AggregatesMayBeOrdered) {
  expect_exprs({
      {"string_agg(a, ',' ORDER BY b, c)", "string_agg(a, ',' order b, c)"},
      {"percentile_cont(0.5) WITHIN GROUP (ORDER BY x)", "percentile_cont(x, 0.5)"},
      {"percentile_disc(0.9) WITHIN GROUP (ORDER BY x DESC) FILTER (WHERE p)",
       "percentile_disc(x, 0.9, true filter p)"},
  });
}

TEST(Queries, ReadFunctionsAndWholeRelations) {
  expect_queries({
      {"SELECT n FROM pg_catalog.generate_series(0, 9) AS g(n)",
       "{n from generate_series(0, 9) as g naming n}"},
      {"SELECT * FROM s, LATERAL f(s.a) e", "{* from (s join f(s.a) as e)}"},
      {"SELECT RSTREAM(a, b) FROM s", "{rstream{a, b from s}}"},
      {"SELECT * FROM (RSTREAM(TABLE t)) r", "{* from {rstream{* from t}} as r}"},
  });
}

}  // namespace
}  // namespace weir::test
