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

TEST_F(IdleTimeout, GoesOnFromTheNewestRowThatIsNotAheadOfTheClock) {
  insert_at("12:00:00");
  run("INSERT INTO s VALUES ('2025-01-01 09:00:00')");
  pass_seconds(15);
  insert_at("12:00:10");
  EXPECT_EQ(stream(), Lines{"2020-01-01 12:00:05.000001,0"});
}

TEST_F(EngineTest, AStreamThatMovesToAZoneAheadOfUtcGoesOnOnceNoRowHasBeenOnTimeForAMinute) {
  run("CREATE STREAM s (ts TIMESTAMP, WATERMARK FOR ts AS ts)");
  run("INSERT INTO s VALUES ('2025-01-01 00:00:00'), ('2025-01-01 09:00:00'), ('2025-01-01 09:00:00')");
  EXPECT_EQ(run("SELECT watermark FROM weir.streams"), Lines{"2025-01-01 00:00:00"});
  pass_seconds(60);
  run("INSERT INTO s VALUES ('2025-01-01 09:01:00')");
  EXPECT_EQ(run("SELECT watermark FROM weir.streams"), Lines{"2025-01-01 09:01:00"});
}

TEST_F(EngineTest, CountersIncludeTheWritesSoFarOfAQueryThatDoesNotLag) {
  run("CREATE STREAM s (x INT); CREATE MATERIALIZED VIEW v AS SELECT 1 / x FROM s");
  pass_seconds(60);
  EXPECT_EQ(run("INSERT INTO s VALUES (0), (1); SELECT rows_out, error_rows FROM weir.queries"),
            Lines{"1,1"});
}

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

TEST_F(IdleTimeout, ClosesAWindowOnceThoughNoRowFollows) {
  run("CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM s [TUMBLE 10 SECONDS]");
  insert_at("12:00:01");
  insert_at("12:00:04");
  pass_seconds(15);
  EXPECT_EQ(run("SELECT rows_out, waiting_for FROM weir.queries"), Lines{"0,s"});
  pass_seconds(1);
  EXPECT_EQ(view(), Lines{"2,NULL"});
  pass_seconds(1000);
  EXPECT_EQ(view(), Lines{"2,NULL"});
  EXPECT_EQ(engine.idle_time(), std::nullopt);
}

using Clock = EngineTest;

// A subscriber is woken by the engine's own alarms, where a SELECT might have the clock logged for it.
class ArrivalTime : public EngineTest {
 protected:
  void SetUp() override { run("CREATE STREAM s (n INT); CREATE STREAM r (n INT)"); }

  void subscribe(const std::string& source) {
    portal_ = second->open(second->parse("SUBSCRIBE " + source)[0]);
    news();
  }
  Lines news() {
    Lines lines;
    read(*portal_, lines);
    return lines;
  }

 private:
  std::shared_ptr<Portal> portal_;
};

TEST_F(ArrivalTime, ClosesWindowsAndFillsTheEmptyOnes) {
  subscribe("(SELECT count(*) FROM s [TUMBLE 10 SECONDS FILL])");
  run("INSERT INTO s VALUES (1), (2)");
  pass_seconds(9);
  EXPECT_EQ(news(), Lines{});
  pass_seconds(1);
  EXPECT_EQ(news(), Lines{"1,2025-01-01 00:00:09.999999+00,1,2"});
  pass_seconds(10);
  EXPECT_EQ(news(), Lines{"2,2025-01-01 00:00:19.999999+00,1,0"});
}

TEST_F(ArrivalTime, EndsASession) {
  subscribe("(SELECT count(*) FROM s [SESSION 5 SECONDS])");
  run("INSERT INTO s VALUES (1)");
  pass_seconds(5);
  run("INSERT INTO s VALUES (2)");
  pass_seconds(5);
  EXPECT_EQ(news(), Lines{});
  pass_seconds(1);
  EXPECT_EQ(news(), Lines{"1,2025-01-01 00:00:10+00,1,2"});
  EXPECT_EQ(engine.idle_time(), std::nullopt);
}

TEST_F(ArrivalTime, GivesAnOuterJoinsRowWhenNoPartnerHasCome) {
  subscribe(
      "(SELECT s.n, r.n FROM s LEFT JOIN r ON r.rowtime BETWEEN s.rowtime AND s.rowtime + INTERVAL '5 s')");
  run("INSERT INTO s VALUES (1)");
  pass_seconds(5);
  EXPECT_EQ(news(), Lines{});
  pass_seconds(1);
  EXPECT_EQ(news(), Lines{"1,2025-01-01 00:00:05+00,1,1,NULL"});
}

TEST_F(ArrivalTime, DropsAKeyAfterItsTimeToLive) {
  run("CREATE MATERIALIZED VIEW v WITH (state_ttl = '1 minute') AS SELECT DISTINCT n FROM s;"
      "INSERT INTO s VALUES (7)");
  subscribe("v");
  pass_seconds(60);
  EXPECT_EQ(news(), Lines{});
  pass_seconds(1);
  EXPECT_EQ(news(), Lines{"2,2025-01-01 00:01:00+00,-1,7"});
  EXPECT_EQ(engine.idle_time(), std::nullopt);
}

TEST_F(ArrivalTime, ReleasesTheChangesToATableThatEmitHolds) {
  run("CREATE TABLE t (n INT)");
  subscribe("(SELECT n FROM t EMIT EVERY 10 SECONDS)");
  run("INSERT INTO t VALUES (1)");
  pass_seconds(3);
  run("UPDATE t SET n = 2");
  EXPECT_EQ(news(), Lines{});
  pass_seconds(7);
  EXPECT_EQ(news(), Lines{"1,2025-01-01 00:00:09.999999+00,1,2"});
}

TEST_F(ArrivalTime, IsFollowedByAStreamThatIsRetimedToIt) {
  run("CREATE STREAM e (ts BIGINT, WATERMARK FOR ts AS ts);"
      "CREATE STREAM d (WATERMARK FOR came AS came) AS SELECT ts, arrival_time AS came FROM e");
  subscribe("(SELECT count(*) FROM d [TUMBLE 10 SECONDS])");
  run("INSERT INTO e VALUES (500)");
  pass_seconds(4);
  run("INSERT INTO e VALUES (1)");
  pass_seconds(5);
  EXPECT_EQ(news(), Lines{});
  pass_seconds(1);
  EXPECT_EQ(news(), Lines{"1,2025-01-01 00:00:09.999999+00,1,2"});
  EXPECT_EQ(engine.idle_time(), std::nullopt);
  EXPECT_EQ(run("SELECT watermark FROM weir.streams WHERE name = 'e'"), Lines{"500"});
}

TEST_F(ArrivalTime, IsFollowedWithTheDelayThatTheWatermarkGives) {
  run("CREATE STREAM d (WATERMARK FOR came AS came - INTERVAL '5 s') AS SELECT arrival_time AS came FROM s");
  subscribe("(SELECT count(*) FROM d [TUMBLE 10 SECONDS])");
  run("INSERT INTO s VALUES (1)");
  pass_seconds(14);
  EXPECT_EQ(news(), Lines{});
  pass_seconds(1);
  EXPECT_EQ(news(), Lines{"1,2025-01-01 00:00:09.999999+00,1,1"});
}

TEST_F(ArrivalTime, ReachesAWindowOverTheResultsOfAnother) {
  run("CREATE STREAM d AS SELECT count(*) AS n FROM s [TUMBLE 10 SECONDS]");
  subscribe("(SELECT sum(n) FROM d [TUMBLE 1 MINUTE])");
  run("INSERT INTO s VALUES (1)");
  pass_seconds(55);
  run("INSERT INTO s VALUES (1)");
  pass_seconds(5);
  EXPECT_EQ(news(), Lines{"1,2025-01-01 00:00:59.999999+00,1,2"});
}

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
  EXPECT_EQ(run("SELECT sum(n) FROM s"), Lines{"2"});
}

TEST_F(Clock, RefusesAnAggregateOfHistoryThatTheDefaultAgeHasCut) {
  constexpr double kDay = 24 * 3600;
  run("CREATE STREAM s (n INT); INSERT INTO s VALUES (1)");
  pass_seconds(4 * kDay);
  run("INSERT INTO s VALUES (2)");
  EXPECT_EQ(run("SELECT sum(n) FROM s"), Lines{"3"});
  pass_seconds(4 * kDay);
  EXPECT_THAT(error_of(*first, "SELECT sum(n) FROM s"), StartsWith("55000"));
  EXPECT_EQ(run("SELECT sum(n) FROM s [RANGE 5 DAYS]"), Lines{"2"});
  run("ALTER STREAM s SET (retention = '7 days')");
  EXPECT_EQ(run("SELECT sum(n) FROM s"), Lines{"2"});
}

}  // namespace
}  // namespace weir
