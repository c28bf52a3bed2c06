#include "tests/unit/engine/harness.h"

namespace weir {
namespace {

class TwoSessions : public EngineTest {
 protected:
  void SetUp() override {
    run("CREATE TABLE t (k INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 10), (2, 20)");
  }

  Lines table() { return run(*second, "SELECT * FROM t ORDER BY k"); }
};

TEST_F(TwoSessions, TheLaterOfTwoConflictingCommitsFails) {
  run("BEGIN; UPDATE t SET n = n + 1");
  run(*second, "UPDATE t SET n = n + 5 WHERE k = 1");
  EXPECT_THAT(error_of(*first, "COMMIT"), StartsWith("40001"));
  EXPECT_EQ(table(), (Lines{"1,15", "2,20"}));
}

TEST_F(TwoSessions, ChangesToDifferentRowsBothCommit) {
  run("BEGIN; UPDATE t SET n = 11 WHERE k = 1");
  run(*second, "UPDATE t SET n = 21 WHERE k = 2");
  EXPECT_EQ(run("SELECT n FROM t ORDER BY k; COMMIT"), (Lines{"11", "21"}));
  EXPECT_EQ(table(), (Lines{"1,11", "2,21"}));
}

TEST_F(TwoSessions, ABlockNeverReadsTwoRowsWithOneKey) {
  run("BEGIN; INSERT INTO t VALUES (3, 30)");
  run(*second, "INSERT INTO t VALUES (3, 31)");
  EXPECT_THAT(error_of(*first, "SELECT * FROM t"), StartsWith("40001"));
}

TEST_F(TwoSessions, ASavepointDoesNotHideAConflict) {
  run("BEGIN; DELETE FROM t WHERE k = 1; SAVEPOINT a; DELETE FROM t WHERE k = 2");
  run(*second, "UPDATE t SET n = 11 WHERE k = 1");
  EXPECT_THAT(error_of(*first, "ROLLBACK TO a; COMMIT"), StartsWith("40001"));
  EXPECT_EQ(table(), (Lines{"1,11", "2,20"}));
}

TEST_F(TwoSessions, ASavepointIsLostOnceAnotherTakesAKeyFromBeforeIt) {
  run("BEGIN; INSERT INTO t VALUES (3, 30); INSERT INTO t VALUES (4, 40); SAVEPOINT a; DELETE FROM t");
  run(*second, "INSERT INTO t VALUES (3, 31)");
  EXPECT_THAT(error_of(*first, "ROLLBACK TO a"), StartsWith("40001"));
  EXPECT_THAT(error_of(*first, "ROLLBACK TO a"), StartsWith("3B001"));
  run("COMMIT");
  EXPECT_EQ(table(), (Lines{"1,10", "2,20", "3,31"}));
}

TEST_F(TwoSessions, WritesToATableThatAnotherHasDroppedFailAtCommit) {
  run("BEGIN; INSERT INTO t VALUES (3, 30)");
  run(*second, "DROP TABLE t; CREATE TABLE t (k INT)");
  EXPECT_THAT(error_of(*first, "COMMIT"), StartsWith("42P01"));
  EXPECT_EQ(table(), Lines{});
}

TEST_F(TwoSessions, AReadWaitsForViewsThatHaveNotYetRun) {
  run("CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM t;"
      "CREATE MATERIALIZED VIEW twice AS SELECT 2 * n FROM total");
  const auto write = [&](const std::string& sql) {
    ASSERT_TRUE(std::holds_alternative<event::Done>(first->open(first->parse(sql)[0])->next(1)));
    first->sync();
  };
  write("INSERT INTO t VALUES (3, 30)");
  const auto portal = second->open(second->parse("SELECT * FROM total, twice")[0]);
  EXPECT_TRUE(std::holds_alternative<event::Pending>(portal->next(1)));
  write("INSERT INTO t VALUES (4, 40)");
  Lines lines;
  EXPECT_TRUE(read(*portal, lines));
  EXPECT_EQ(lines, Lines{"60,120"});
}

// Its subscriber reads nothing while about 50 MB pass, which is more than a subscriber's buffer holds.
class StalledSubscriber : public EngineTest {
 protected:
  void stall(const std::string& retention, const std::string& subject) {
    run("CREATE STREAM ids (n BIGINT, WATERMARK FOR n AS n) WITH (connector = 'datagen', rows = 5000);"
        "CREATE STREAM s (n BIGINT, filler TEXT) WITH (retention = '" +
        retention +
        "');"
        "CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM s");
    run(*second, "DECLARE c CURSOR WITH HOLD FOR SUBSCRIBE " + subject);
    for (int part = 0; part < 10; ++part) run("INSERT INTO s SELECT n, repeat('x', 1000) || n FROM ids");
    EXPECT_EQ(run("SELECT * FROM total"), Lines{"50000"});
  }
};

TEST_F(StalledSubscriber, CatchesUpFromHistory) {
  stall("1 hour", "s");
  EXPECT_THAT(run(*second, "MOVE 49999 IN c; FETCH c").at(0),
              StartsWith("50000,2025-01-01 00:00:00+00,1,4999,"));
}

TEST_F(StalledSubscriber, IsToldItsLastPositionIfThereIsNoHistory) {
  stall("0", "s");
  EXPECT_THAT(error_of(*second, "MOVE 50000 IN c"), StartsWith("54000: the steps of \"s\" after position"));
}

TEST_F(StalledSubscriber, OfAQueryHoldsUpNoWriter) {
  stall("0", "(SELECT n FROM s)");
  EXPECT_EQ(run(*second, "MOVE 49999 IN c; FETCH c"), Lines{"50000,2025-01-01 00:00:00+00,1,4999"});
}

}  // namespace
}  // namespace weir
