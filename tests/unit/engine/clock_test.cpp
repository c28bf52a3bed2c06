#include "tests/unit/engine/harness.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

class IdleTimeout : public EngineTest {
 protected:
  void SetUp() override {
    run("CREATE STREAM s (ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE) "
        "WITH (idle_timeout = '10 seconds')");
  }

  void insert_at(const std::string& time) { run("INSERT INTO s VALUES ('2020-01-01 " + time + "')"); }
  void create_view() { run("CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM s [RANGE 30 SECONDS]"); }
  Lines view() { return run("SELECT n, waiting_for FROM v, weir.queries WHERE name = 'v'"); }
  Lines stream() { return run("SELECT watermark, late_rows FROM weir.streams WHERE name = 's'"); }
};

TEST_F(IdleTimeout, ReleasesHeldRowsAndThenExpiresThemAtTheSpeedOfTheClock) {
  create_view();
  insert_at("12:00:00");
  pass_seconds(9);
  EXPECT_EQ(view(), Lines{"0,s"});
  pass_seconds(1);
  EXPECT_EQ(run("SELECT * FROM v"), Lines{"1"});
  pass_seconds(29);
  EXPECT_EQ(run("SELECT * FROM v"), Lines{"1"});
  pass_seconds(1);
  EXPECT_EQ(view(), Lines{"0,NULL"});
  EXPECT_EQ(engine.idle_time(), std::nullopt);
}

TEST_F(IdleTimeout, WakesASubscriberWithoutAnyStatement) {
  insert_at("12:00:00");
  const auto portal = second->open(second->parse("SUBSCRIBE (SELECT count(*) FROM s [RANGE 30 SECONDS])")[0]);
  Lines lines;
  read(*portal, lines);
  EXPECT_EQ(engine.idle_time(), 10s);
  pass_seconds(100);
  read(*portal, lines);
  EXPECT_EQ(lines, (Lines{"0,NULL,1,0", "NULL,2020-01-01 12:00:00,-1,0", "1,2020-01-01 12:00:00,1,1",
                          "NULL,2020-01-01 12:00:30,-1,1", "2,2020-01-01 12:00:30,1,0"}));
}

TEST_F(IdleTimeout, CountsFromTheLastRowOrHeartbeat) {
  create_view();
  insert_at("12:00:00");
  pass_seconds(9);
  insert_at("12:00:01");
  pass_seconds(9);
  run("ADVANCE STREAM s TO '2020-01-01 11:00:00'");
  pass_seconds(9);
  EXPECT_EQ(view(), Lines{"0,s"});
  pass_seconds(1);
  EXPECT_EQ(run("SELECT * FROM v"), Lines{"2"});
}

TEST_F(IdleTimeout, MakesRowsLateWhetherOrNotAQueryIsRunning) {
  insert_at("12:00:00");
  pass_seconds(15);
  EXPECT_EQ(stream(), Lines{"2020-01-01 12:00:05.000001,0"});
  insert_at("12:00:03");
  insert_at("12:00:06");
  EXPECT_EQ(stream(), Lines{"2020-01-01 12:00:05.000001,1"});
  create_view();
  EXPECT_EQ(run("SELECT object, reason, raw FROM weir.rejected"), Lines{"v,late,2020-01-01 12:00:03"});
}

TEST_F(IdleTimeout, GoesOnFromAWatermarkThatIsPastTheNewestRow) {
  pass_seconds(100);
  EXPECT_EQ(stream(), Lines{"NULL,0"});
  run("ADVANCE STREAM s TO '2020-01-01 13:00:00'");
  insert_at("12:00:00");
  pass_seconds(12);
  EXPECT_EQ(stream(), Lines{"2020-01-01 13:00:02,1"});
}

TEST_F(IdleTimeout, ReachesAQueryBehindADerivedStream) {
  run("CREATE STREAM d AS SELECT * FROM s;"
      "CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM d [RANGE 30 SECONDS]");
  insert_at("12:00:00");
  pass_seconds(10);
  EXPECT_EQ(run("SELECT * FROM v"), Lines{"1"});
  pass_seconds(30);
  EXPECT_EQ(run("SELECT * FROM v"), Lines{"0"});
}

TEST_F(IdleTimeout, StopsAQuietStreamFromHoldingBackAnother) {
  run("CREATE STREAM busy (ts TIMESTAMP, WATERMARK FOR ts AS ts);"
      "CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM s [ROWS 5], busy [ROWS 5];"
      "INSERT INTO busy VALUES ('2020-01-01 12:00:05')");
  insert_at("12:00:00");
  pass_seconds(14);
  EXPECT_EQ(view(), Lines{"0,s"});
  pass_seconds(1);
  EXPECT_EQ(view(), Lines{"1,NULL"});
}

using Clock = EngineTest;

TEST_F(Clock, ExpiresRowsOnArrivalTimeAndThenAsksForNoWork) {
  run("CREATE STREAM s (n INT); CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s [RANGE 5 SECONDS]");
  EXPECT_EQ(engine.idle_time(), std::nullopt);
  run("INSERT INTO s VALUES (1)");
  pass_seconds(3);
  run("INSERT INTO s VALUES (2)");
  EXPECT_EQ(run("SELECT * FROM v"), Lines{"3"});
  pass_seconds(3);
  EXPECT_EQ(run("SELECT * FROM v"), Lines{"2"});
  EXPECT_EQ(run("SELECT sum(n) FROM s [RANGE 5 SECONDS]"), Lines{"2"});
  pass_seconds(3);
  EXPECT_EQ(run("SELECT * FROM v"), Lines{"NULL"});
  EXPECT_EQ(engine.idle_time(), std::nullopt);
}

TEST_F(Clock, SetsHowFarAheadARowMayBe) {
  run("CREATE STREAM s (ts TIMESTAMPTZ, WATERMARK FOR ts AS ts); INSERT INTO s VALUES ('2025-01-01 00:10')");
  const std::string insert = "INSERT INTO s VALUES ('2025-01-01 00:10:01')";
  EXPECT_THAT(error_of(*first, insert), StartsWith("22008"));
  pass_seconds(1);
  EXPECT_EQ(error_of(*first, insert), "");
}

TEST_F(Clock, TrimsHistoryThatIsPastItsRetention) {
  run("CREATE STREAM s (n INT) WITH (retention = '1 minute'); INSERT INTO s VALUES (1)");
  pass_seconds(40);
  run("INSERT INTO s VALUES (2)");
  pass_seconds(40);
  EXPECT_EQ(run("SELECT * FROM s"), Lines{"2"});
}

}  // namespace
}  // namespace weir
