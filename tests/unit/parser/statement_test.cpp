#include "tests/unit/parser/support.h"

namespace weir::test {
namespace {

using namespace ast;

TEST(Create, StreamHasColumnsWatermarkAndOptions) {
  const auto create = parse_as<Create>(
      "CREATE STREAM IF NOT EXISTS s (a INT DEFAULT 0 NOT NULL, ts TIMESTAMP, WATERMARK FOR ts AS ts - 5 "
      "sec) "
      "WITH (Kafka.Group.Id = 'G', header, n = -1, start = now)");
  EXPECT_TRUE(create.if_not_exists);
  EXPECT_TRUE(create.columns.at(0).not_null);
  EXPECT_EQ(show(create.columns.at(0).default_value), "0");
  EXPECT_EQ(show(create.watermark.value().expr), "-(ts, '5 seconds'::interval)");
  EXPECT_EQ(show(create.options), "kafka.group.id=G, header=true, n=-1, start=now");
}

TEST(Create, PrimaryKeyComesFromAColumnOrTheTable) {
  EXPECT_EQ(parse_as<Create>("CREATE TABLE t (a INT PRIMARY KEY)").primary_key.size(), 1);
  EXPECT_EQ(
      parse_as<Create>("CREATE TABLE t (a INT, b INT, CONSTRAINT k PRIMARY KEY (a, b))").primary_key.size(),
      2);
}

TEST(Create, KeepsItsOwnTextOnly) {
  const std::string sql = "CREATE OR REPLACE VIEW v (a) AS VALUES (1), (2)";
  const Statement statement = parse_sql("SELECT 1; " + sql + " -- why\n;").at(1);
  EXPECT_EQ(statement.text, sql);
  EXPECT_EQ(std::get<Create>(statement.body).column_aliases.at(0).text, "a");
}

TEST(Create, ColumnMayBeComputed) {
  const auto column = parse_as<Create>("CREATE STREAM s (a INT, b INT AS (a + 1) NOT NULL)").columns.at(1);
  EXPECT_EQ(show(column.computed), "+(a, 1)");
  EXPECT_EQ(column.default_value, nullptr);
  EXPECT_TRUE(column.not_null);
}

TEST(Create, DerivedStreamMayHaveAWatermark) {
  const auto create = parse_as<Create>("CREATE STREAM d (WATERMARK FOR c AS c - 5) WITH (a = 1) AS TABLE s");
  EXPECT_EQ(show(create.watermark.value().expr), "-(c, 5)");
  EXPECT_EQ(show(create.query), "{* from s}");
}

TEST(Functions, AreCreatedWithTheirTextAndDroppedByName) {
  const std::string sql =
      "CREATE OR REPLACE FUNCTION f(x INT, y DOUBLE PRECISION) RETURNS BIGINT RETURN x / y";
  EXPECT_EQ(parse_sql(sql + ";").at(0).text, sql);
  const auto create = parse_as<CreateFunction>(sql);
  EXPECT_TRUE(create.or_replace);
  EXPECT_EQ(create.parameters.at(1).name.text, "y");
  EXPECT_EQ(create.result.name(), "bigint");
  EXPECT_EQ(show(create.body), "/(x, y)");
  EXPECT_TRUE(
      parse_as<CreateFunction>("CREATE FUNCTION IF NOT EXISTS f() RETURNS TEXT RETURN 'a'").if_not_exists);
  EXPECT_TRUE(parse_as<Drop>("DROP FUNCTION IF EXISTS f").if_exists);
  EXPECT_TRUE(
      parse_as<Drop>("DROP FUNCTION f(INT, y TEXT, DOUBLE PRECISION, TIMESTAMP WITH TIME ZONE) CASCADE")
          .cascade);
}

TEST(Alter, ListsItsActionsInOrder) {
  const auto alter = parse_as<Alter>(
      "ALTER STREAM IF EXISTS weir.a.s ADD c INT NOT NULL DEFAULT 1, DROP IF EXISTS type CASCADE, "
      "ALTER data SET DATA TYPE BIGINT, RENAME schema TO comment, SET WATERMARK FOR ts AS ts - 5 SECONDS");
  EXPECT_TRUE(alter.if_exists);
  EXPECT_EQ(alter.name.schema, "a");
  ASSERT_EQ(alter.actions.size(), 5);
  EXPECT_EQ(std::get<Alter::AddColumn>(alter.actions[0]).column.value_text, "1");
  EXPECT_TRUE(std::get<Alter::DropColumn>(alter.actions[1]).cascade);
  EXPECT_EQ(std::get<Alter::SetColumnType>(alter.actions[2]).column.text, "data");
  EXPECT_EQ(std::get<Alter::RenameColumn>(alter.actions[3]).to.text, "comment");
  EXPECT_EQ(std::get<Watermark>(alter.actions[4]).column.text, "ts");
}

TEST(Alter, NamesAFunctionAsTheCatalogDoes) {
  EXPECT_EQ(parse_as<Alter>("ALTER FUNCTION f(INT) RENAME TO g").name.name, "f()");
  EXPECT_EQ(parse_as<Comment>("COMMENT ON FUNCTION a.f IS NULL").name.name, "f()");
  EXPECT_EQ(parse_as<Drop>("DROP FUNCTION f, g()").names.at(1).name, "g()");
}

TEST(Create, LikeKeepsItsPlaceAndItsLastWord) {
  const auto create =
      parse_as<Create>("CREATE TEMP TABLE t (a INT, LIKE u INCLUDING ALL EXCLUDING INDEXES, b INT)");
  EXPECT_TRUE(create.is_temporary);
  EXPECT_EQ(create.likes.at(0).place, 1);
  EXPECT_TRUE(create.likes.at(0).with_defaults);
  EXPECT_FALSE(create.likes.at(0).with_key);
  EXPECT_FALSE(parse_as<Create>("CREATE TABLE t AS SELECT a::timestamp WITH NO DATA").with_data);
}

TEST(Writes, HoldTheirClauses) {
  const auto insert = parse_as<Insert>(
      "INSERT INTO t (a, b) VALUES (1, DEFAULT) ON CONFLICT (a) DO UPDATE SET b = excluded.b WHERE p "
      "RETURNING *");
  EXPECT_EQ(show(insert.source), "{values (1, default)}");
  EXPECT_EQ(show(insert.on_conflict.value().assignments.at(0).value), "excluded.b");
  EXPECT_EQ(insert.returning.size(), 1);
  EXPECT_EQ(show(parse_as<Insert>("INSERT INTO t DEFAULT VALUES").source), "{values ()}");
  EXPECT_EQ(show(parse_as<Insert>("INSERT INTO t (SELECT 1)").source), "{1}");
  EXPECT_EQ(parse_as<Update>("UPDATE t SET a = 1, b = DEFAULT").alias.text, "");
  EXPECT_EQ(parse_as<Delete>("DELETE FROM t u WHERE p").alias.text, "u");
  EXPECT_EQ(parse_as<Truncate>("TRUNCATE TABLE a, b").targets.size(), 2);
  EXPECT_EQ(show(parse_as<Advance>("ADVANCE STREAM s TO -1").time), "-1");
  EXPECT_TRUE(parse_as<Drop>("DROP MATERIALIZED VIEW IF EXISTS a, b CASCADE").cascade);
}

TEST(Subscribe, ItsClausesAreNotTakenForPartOfTheQuery) {
  for (const std::string tail : {"FROM START", "AFTER 5", "UNTIL NOW", "AFTER $1 UNTIL NOW"}) {
    const auto subscribe = parse_as<Subscribe>("SUBSCRIBE SELECT * FROM s " + tail);
    EXPECT_EQ(show(std::get<QueryPtr>(subscribe.source)), "{* from s}");
    EXPECT_EQ(subscribe.from_start, tail == "FROM START");
    EXPECT_EQ(subscribe.after != nullptr, tail.starts_with("AFTER"));
    EXPECT_EQ(subscribe.until_now, tail.ends_with("NOW"));
  }
}

TEST(Subscribe, StandsInCopyAndUnderACursor) {
  EXPECT_TRUE(
      std::get<Subscribe>(parse_as<CopyTo>("COPY (SUBSCRIBE TO v FROM START) TO STDOUT").source).from_start);
  const auto declare =
      parse_as<Declare>("DECLARE c NO SCROLL CURSOR WITH HOLD FOR SUBSCRIBE (TABLE v) UNTIL NOW");
  EXPECT_TRUE(declare.with_hold);
  EXPECT_TRUE(std::get<Subscribe>(declare.source).until_now);
}

TEST(Copy, OldOptionsBecomeNew) {
  const std::string options = "format=csv, header=true, delimiter=;, null=, force_not_null=a,b";
  EXPECT_EQ(show(parse_as<CopyFrom>(
                     "COPY t FROM STDIN WITH CSV HEADER DELIMITER AS ';' NULL '' FORCE NOT NULL a, b")
                     .options),
            options);
  EXPECT_EQ(show(parse_as<CopyFrom>(
                     "COPY t FROM 'f' (FORMAT csv, HEADER, DELIMITER ';', NULL '', FORCE_NOT_NULL (a, b))")
                     .options),
            options);
  EXPECT_EQ(show(std::get<QueryPtr>(parse_as<CopyTo>("COPY t (a, b) TO STDOUT").source)), "{a, b from t}");
}

TEST(Fetch, CountsForward) {
  EXPECT_EQ(parse_as<Fetch>("FETCH c").count, 1);
  EXPECT_EQ(parse_as<Fetch>("FETCH next").cursor.text, "next");
  EXPECT_EQ(parse_as<Fetch>("FETCH FORWARD 100 FROM \"C\"").count, 100);
  EXPECT_EQ(parse_as<Fetch>("MOVE ALL IN c").count, std::nullopt);
  EXPECT_EQ(show(parse_as<Fetch>("FETCH 5 c WITH (timeout = '1s')").options), "timeout=1s");
}

TEST(Transactions, TakeModesAndSavepoints) {
  using enum Transaction::Kind;
  const auto begin = parse_as<Transaction>("START TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY");
  EXPECT_EQ(begin.isolation.text, "read committed");
  EXPECT_EQ(begin.read_only, true);
  EXPECT_EQ(parse_as<Transaction>("END").kind, Commit);
  EXPECT_EQ(parse_as<Transaction>("ABORT").kind, Rollback);
  EXPECT_EQ(parse_as<Transaction>("ROLLBACK TO SAVEPOINT x").kind, RollbackTo);
  EXPECT_EQ(parse_as<Transaction>("RELEASE \"X\"").savepoint.text, "X");
  EXPECT_EQ(parse_as<Transaction>("SET TRANSACTION READ WRITE").kind, SetMode);
  EXPECT_EQ(parse_as<Transaction>("SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY").kind,
            SetDefaultMode);
}

TEST(Settings, HaveOneNameEach) {
  EXPECT_EQ(parse_as<Set>("SET SESSION DateStyle TO ISO, 'MDY'").value, "iso, MDY");
  EXPECT_EQ(parse_as<Set>("SET LOCAL TIME ZONE 'UTC'").name.text, "timezone");
  EXPECT_EQ(parse_as<Set>("SET TIME ZONE LOCAL").value, std::nullopt);
  EXPECT_FALSE(parse_as<Set>("SET TIME ZONE LOCAL").local);
  EXPECT_EQ(parse_as<Set>("SET NAMES 'utf8'").name.text, "client_encoding");
  EXPECT_EQ(parse_as<Set>("SET a.b = DEFAULT").name.text, "a.b");
  EXPECT_EQ(parse_as<Set>("RESET ALL").name.text, "all");
  EXPECT_EQ(parse_as<ShowSetting>("show transaction isolation level").name.text, "transaction_isolation");
  EXPECT_EQ(parse_as<ShowObjects>("SHOW SINKS").kind, ObjectKind::Sink);
  EXPECT_EQ(parse_as<ShowCreate>("SHOW CREATE stream").name.name, "stream");
}

TEST(Housekeeping, CarriesPostgresCommandTags) {
  EXPECT_EQ(parse_as<Release>("CLOSE ALL").tag, "CLOSE CURSOR ALL");
  EXPECT_EQ(parse_as<Release>("DEALLOCATE PREPARE p").name.text, "p");
  EXPECT_EQ(parse_as<Release>("discard all").tag, "DISCARD ALL");
  EXPECT_EQ(parse_as<Release>("UNLISTEN *").kind, Release::Kind::Nothing);
}

std::vector<SourceOffset> offsets(const QueryPtr& query) {
  std::vector<SourceOffset> result;
  for (const auto& row : std::get<Values>(query->body).rows) {
    for (const ExprPtr& cell : row) {
      result.push_back(cell->offset);
      for (const ExprPtr& arg : cell->args) result.push_back(arg->offset);
    }
  }
  return result;
}

// A comment in a row leaves it to the grammar.
TEST(LiteralRows, GiveTheSameTreeAsTheGrammar) {
  for (const char* cell : {"1",
                           "-1.5e+3",
                           "5.",
                           ".5",
                           "- 1",
                           "-1::int",
                           "'it''s'",
                           "''",
                           "E'\\n'",
                           "$12",
                           "NULL",
                           "True",
                           "DEFAULT",
                           "null::text",
                           "'x' :: TimestampTZ",
                           "$1::double precision",
                           "1::numeric(5,2)",
                           "DATE '2024-01-01'",
                           "date E'x'",
                           "INTERVAL '5' SECOND",
                           "nullx",
                           "1 + 2",
                           "1--\n"}) {
    const auto parse = [&](const char* gap) {
      return parse_as<Insert>(
                 fmt::format("INSERT INTO t VALUES ({0}0, 0), ({0}{1}, {1} ),\n({0}2,3)", gap, cell))
          .source;
    };
    EXPECT_EQ(show(parse("    ")), show(parse("/**/"))) << cell;
    EXPECT_EQ(offsets(parse("    ")), offsets(parse("/**/"))) << cell;
  }
}

TEST(LiteralRows, AreNotHeldToTheLimitOnTokens) {
  const auto insert =
      parse_as<Insert>("INSERT INTO t VALUES (now())" +
                       repeat(", (1, -2.5, 'a', '2024-01-01'::timestamptz, $1, NULL, 1, 2, 3)", 100'000));
  EXPECT_EQ(std::get<Values>(insert.source->body).rows.size(), 100'001);
}

}  // namespace
}  // namespace weir::test
