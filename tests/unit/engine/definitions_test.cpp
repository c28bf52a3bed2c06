#include "tests/unit/engine/harness.h"

namespace weir {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Definitions : public EngineTest {
 protected:
  // A statement that has begun, and that waits for another session.
  std::shared_ptr<Portal> start_waiting(Session& session, const std::string& sql) {
    std::shared_ptr<Portal> portal = session.open(session.parse(sql).at(0));
    Lines rows;
    EXPECT_FALSE(read(*portal, rows)) << sql << " does not wait";
    return portal;
  }

  // Its SQLSTATE, or "" if it succeeds.
  std::string finish(Session& session, Portal& portal) {
    try {
      Lines rows;
      EXPECT_TRUE(read(portal, rows)) << "it still waits";
      session.sync();
      return "";
    } catch (const SqlError& error) {
      session.fail();
      return std::string(error.code);
    }
  }
};

TEST_F(Definitions, ANameThatAnotherTransactionHasTakenIsFreeAfterItsRollback) {
  run("BEGIN; CREATE TABLE t (a INT)");
  const auto waiting = start_waiting(*second, "CREATE TABLE t (b TEXT)");
  run("ROLLBACK");
  EXPECT_EQ(finish(*second, *waiting), "");
  EXPECT_THAT(run("SELECT b FROM t"), IsEmpty());
}

TEST_F(Definitions, ANameIsFreeOnceTheOtherTransactionHasDroppedItAgain) {
  run("BEGIN; CREATE TABLE t (a INT)");
  const auto waiting = start_waiting(*second, "CREATE TABLE t (b TEXT)");
  run("DROP TABLE t; COMMIT");
  EXPECT_EQ(finish(*second, *waiting), "");
}

TEST_F(Definitions, IfNotExistsWaitsForTheOtherCreateAndThenSkips) {
  run("BEGIN; CREATE TABLE t AS SELECT 1 AS a");
  const auto waiting = start_waiting(*second, "CREATE TABLE IF NOT EXISTS t (b TEXT)");
  run("COMMIT");
  EXPECT_EQ(finish(*second, *waiting), "");
  EXPECT_THAT(run("SELECT a FROM t"), ElementsAre("1"));
}

TEST_F(Definitions, ATableCannotBeDroppedFromUnderAViewThatIsYetToCommit) {
  run("CREATE TABLE t (a INT)");
  run("BEGIN; CREATE MATERIALIZED VIEW v AS SELECT sum(a) FROM t");
  const auto waiting = start_waiting(*second, "DROP TABLE t");
  run("COMMIT");
  EXPECT_EQ(finish(*second, *waiting), "2BP01");
}

TEST_F(Definitions, AViewCannotBeMadeOnAColumnThatIsBeingDropped) {
  run("CREATE TABLE t (a INT, b INT)");
  run("BEGIN; ALTER TABLE t DROP COLUMN b");
  const auto waiting = start_waiting(*second, "CREATE VIEW v AS SELECT b FROM t");
  run("COMMIT");
  EXPECT_EQ(finish(*second, *waiting), "42703");
}

TEST_F(Definitions, TwoReplacementsCannotMakeACycle) {
  run("CREATE TABLE t (a INT); CREATE VIEW p AS TABLE t; CREATE VIEW q AS TABLE t");
  run("CREATE VIEW after_p AS TABLE p; CREATE VIEW after_q AS TABLE q");
  run("BEGIN; CREATE OR REPLACE VIEW p AS TABLE after_q");
  const auto waiting = start_waiting(*second, "CREATE OR REPLACE VIEW q AS TABLE after_p");
  run("COMMIT");
  EXPECT_EQ(finish(*second, *waiting), "2BP01");
}

TEST_F(Definitions, AKeyThatAnotherHasTakenFailsTheCommitEvenAfterARollbackToASavepoint) {
  run("CREATE TABLE t (a INT PRIMARY KEY); CREATE TABLE u (a INT)");
  run("BEGIN; INSERT INTO t VALUES (1); INSERT INTO u VALUES (2); SAVEPOINT s");
  run(*second, "INSERT INTO t VALUES (1); ALTER TABLE t ADD b INT");
  EXPECT_NE(error_of(*first, "SELECT * FROM t"), "");
  EXPECT_THAT(error_of(*first, "ROLLBACK TO s; COMMIT"), StartsWith("40001"));
}

TEST_F(Definitions, ARowThatARollbackBringsBackIsCheckedAgainstOthersCommits) {
  run("CREATE TABLE t (a INT); INSERT INTO t VALUES (1)");
  run("BEGIN; DELETE FROM t; SAVEPOINT s; INSERT INTO t VALUES (1)");
  run(*second, "DELETE FROM t");
  run("SELECT * FROM t");
  EXPECT_THAT(error_of(*first, "ROLLBACK TO s; COMMIT"), StartsWith("40001"));
}

TEST_F(Definitions, UnrelatedOnesDoNotWait) {
  run("CREATE TABLE t (a INT)");
  run("BEGIN; CREATE MATERIALIZED VIEW v AS SELECT sum(a) FROM t");
  run(*second, "CREATE MATERIALIZED VIEW w AS SELECT count(*) FROM t; INSERT INTO t VALUES (4)");
  run("COMMIT");
  EXPECT_THAT(run("SELECT * FROM v, w"), ElementsAre("4,1"));
}

TEST_F(Definitions, TwoThatWaitForEachOtherAreADeadlock) {
  run("BEGIN; CREATE TABLE a (x INT)");
  run(*second, "BEGIN; CREATE TABLE b (x INT)");
  const auto waiting = start_waiting(*second, "CREATE TABLE a (x INT)");
  EXPECT_THAT(error_of(*first, "CREATE TABLE b (x INT)"), StartsWith("40P01"));
  // A block that has failed holds nothing, even before its client ends it.
  EXPECT_EQ(finish(*second, *waiting), "");
}

TEST_F(Definitions, LockTimeoutEndsTheWait) {
  run("BEGIN; CREATE TABLE t (x INT)");
  run(*second, "SET lock_timeout = '1s'");
  const auto waiting = start_waiting(*second, "CREATE TABLE t (x INT)");
  pass_seconds(2);
  EXPECT_EQ(finish(*second, *waiting), "55P03");
}

TEST_F(Definitions, RowsThatOthersCommitDuringAnAlterGetItsColumns) {
  run("CREATE TABLE t (k INT PRIMARY KEY, old TEXT)");
  run("BEGIN; ALTER TABLE t DROP old, ADD plan TEXT DEFAULT 'basic'; INSERT INTO t VALUES (1, 'gold')");
  run(*second, "INSERT INTO t VALUES (2, 'x')");
  EXPECT_THAT(run("UPDATE t SET k = 3 WHERE k = 2; SELECT * FROM t ORDER BY k"),
              ElementsAre("1,gold", "3,basic"));
  run("COMMIT");
  EXPECT_THAT(run(*second, "SELECT * FROM t ORDER BY k"), ElementsAre("1,gold", "3,basic"));
}

TEST_F(Definitions, RowsThatWaitForCommitFollowAnotherSessionsAlter) {
  run("CREATE TABLE t (a INT, b INT); CREATE STREAM s (a INT, b INT)");
  run("BEGIN; INSERT INTO t VALUES (1, 2); INSERT INTO s VALUES (3, 4)");
  run(*second, "ALTER TABLE t DROP a, ADD c INT DEFAULT 7; ALTER STREAM s DROP a, ADD c INT DEFAULT 8");
  run("COMMIT");
  EXPECT_THAT(run("SELECT * FROM t; SELECT * FROM s"), ElementsAre("2,7", "4,8"));
}

TEST_F(Definitions, ANewColumnThatMayNotBeNullIsCheckedAgainstOthersRows) {
  run("CREATE TABLE t (a INT)");
  run("BEGIN; ALTER TABLE t ADD b INT NOT NULL");
  run(*second, "INSERT INTO t VALUES (1)");
  EXPECT_THAT(error_of(*first, "COMMIT"), StartsWith("23502"));

  run("DELETE FROM t");
  run("BEGIN; INSERT INTO t VALUES (2)");
  run(*second, "ALTER TABLE t ADD b INT NOT NULL");
  EXPECT_THAT(error_of(*first, "COMMIT"), StartsWith("23502"));
}

TEST_F(Definitions, ASubscriberKeepsItsColumnsUntilOneOfThemGoes) {
  run("CREATE STREAM s (a INT, b INT)");
  const auto all = start_waiting(*second, "SUBSCRIBE s");
  const auto some = start_waiting(*second, "SUBSCRIBE (SELECT a FROM s)");
  run("ALTER STREAM s ADD c INT, RENAME a TO z; INSERT INTO s VALUES (1, 2, 3)");
  run("ALTER STREAM s DROP b; INSERT INTO s VALUES (4, 5)");
  Lines rows;
  EXPECT_THROW(read(*all, rows), SqlError);
  EXPECT_FALSE(read(*some, rows));
  EXPECT_THAT(rows,
              ElementsAre(testing::EndsWith(",1,1,2"), testing::EndsWith(",1,1"), testing::EndsWith(",1,4")));
}

TEST_F(Definitions, AColumnIsNotWidenedIfAWindowsRowOverflowsWhileTheAlterWaits) {
  run("CREATE STREAM s (x INT); CREATE TABLE t (x INT)");
  run("CREATE MATERIALIZED VIEW total AS SELECT sum(x * 2) FROM s [ROWS 1]");
  run("CREATE MATERIALIZED VIEW joined AS SELECT s.x FROM s [ROWS 1], t");
  run(*second, "BEGIN; INSERT INTO s VALUES (2000000000)");
  // The engine does no work between these, so the ALTER has to wait for the second view.
  const auto begin = [](Session& session, const std::string& sql) {
    std::shared_ptr<Portal> portal = session.open(session.parse(sql).at(0));
    portal->next(1);
    return portal;
  };
  begin(*first, "INSERT INTO t VALUES (1)");
  first->sync();
  const auto altering = begin(*first, "ALTER STREAM s ALTER x TYPE BIGINT");
  begin(*second, "COMMIT");
  EXPECT_EQ(finish(*first, *altering), "40001");
  EXPECT_THAT(run("INSERT INTO s VALUES (1); SELECT * FROM total"), ElementsAre("2"));
}

TEST_F(Definitions, AColumnIsNotWidenedUnderARowThatHasOverflowed) {
  run("CREATE TABLE t (x INT); CREATE MATERIALIZED VIEW v WITH (on_error = 'ignore') AS SELECT max(x * 2) "
      "FROM t");
  run("INSERT INTO t VALUES (1)");
  run("BEGIN; ALTER TABLE t ALTER x TYPE BIGINT");
  run(*second, "INSERT INTO t VALUES (2000000000)");
  EXPECT_THAT(error_of(*first, "COMMIT"), StartsWith("55000"));
  run("DELETE FROM t WHERE x > 1");
  run("ALTER TABLE t ALTER x TYPE BIGINT; INSERT INTO t VALUES (2000000000)");
  EXPECT_THAT(run("SELECT * FROM v"), ElementsAre("4000000000"));
}

}  // namespace
}  // namespace weir
