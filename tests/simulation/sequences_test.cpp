// Particular orders of statements and crashes, which a random run reaches too seldom.

#include <gmock/gmock.h>

#include "tests/simulation/server.h"

namespace weir::simulation {
namespace {

using testing::ElementsAre;

class Sequence : public testing::Test {
 protected:
  // With no checkpoint, a start replays all that has happened.
  Sequence() {
    server.start();
    server.read("ALTER SYSTEM SET checkpoint_bytes = '1 GiB'");
  }

  void restart() {
    server.kill();
    server.start();
  }

  // Gives the SQLSTATE, or nothing if the script succeeds.
  std::string run(Client& client, const std::string& sql) {
    client.send(sql);
    server.settle();
    EXPECT_TRUE(client.is_answered()) << sql;
    return client.error ? std::string(client.error->code) : "";
  }

  Counts counts;
  Server server{1, std::make_shared<Disk>(1), counts};
};

TEST_F(Sequence, ReplayNeedsNoInputOfViewThatItsTransactionDroppedAgain) {
  server.read("CREATE STREAM gone (x INT); CREATE STREAM kept (x INT); INSERT INTO kept VALUES (7)");
  const auto client = server.connect();
  ASSERT_EQ(run(*client,
                "BEGIN; CREATE MATERIALIZED VIEW v AS SELECT sum(x) FROM gone; DROP MATERIALIZED VIEW v;"
                "CREATE MATERIALIZED VIEW w AS SELECT sum(x) FROM kept"),
            "");
  server.read("DROP STREAM gone");
  ASSERT_EQ(run(*client, "COMMIT"), "");
  restart();
  EXPECT_THAT(server.read("SELECT * FROM w"), ElementsAre("7"));
}

TEST_F(Sequence, SinkKeepsItsStepsWhenViewThatItReadsHasFailed) {
  server.read(
      "CREATE STREAM s (x INT); CREATE MATERIALIZED VIEW v AS SELECT x, count(*) FROM s GROUP BY x;"
      "CREATE SINK k WITH (connector = 'simulated', name = 'k') AS SELECT x FROM v");
  server.read("INSERT INTO s VALUES (1); INSERT INTO s VALUES (2)");
  server.settle();
  server.read("ALTER MATERIALIZED VIEW v SET (memory_limit = '1')");
  server.read("INSERT INTO s SELECT n FROM generate_series(3, 2000) AS g(n)");
  server.settle();
  ASSERT_THAT(server.read("SELECT status FROM weir.queries"), ElementsAre("failed", "failed"));
  const size_t delivered = server.outside().steps_at("k").size();
  ASSERT_GE(delivered, 2);
  restart();
  server.settle();
  EXPECT_GE(std::stoul(server.read("SELECT rows_out FROM weir.queries WHERE name = 'k'").at(0)), delivered);
  EXPECT_EQ(server.attempt("SUBSCRIBE v FROM START UNTIL NOW").error.value().code, sqlstate::kOutOfMemory);
}

// Its state is large enough to be saved by the disk's worker, in whichever order the seed gives.
TEST(Sequences, CheckpointJustAfterResumeSavesEachRoundOnce) {
  const std::string insert =
      "INSERT INTO s SELECT n, repeat('w', 4000) || n FROM generate_series(1, 100) AS g(n)";
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    Counts counts;
    Server server(seed, std::make_shared<Disk>(seed), counts);
    server.start();
    server.read(
        "ALTER SYSTEM SET checkpoint_bytes = '1 GiB'; CREATE STREAM s (n INT, filler TEXT);"
        "CREATE MATERIALIZED VIEW v AS SELECT count(*), min(length(filler)) FROM s [ROWS 1000]");
    server.read(insert + "; PAUSE v; " + insert);
    server.read("RESUME v; CHECKPOINT");
    server.kill();
    server.start();
    EXPECT_THAT(server.read("SELECT * FROM v"), ElementsAre("200,4001")) << "with seed " << seed;
  }
}

TEST_F(Sequence, RollbackToSavepointReportsConflictThatFailedStatementMet) {
  server.read("CREATE TABLE t (k INT PRIMARY KEY)");
  const auto client = server.connect();
  ASSERT_EQ(run(*client, "BEGIN; CREATE TABLE u (k INT); INSERT INTO t VALUES (1); SAVEPOINT s"), "");
  server.read("INSERT INTO t VALUES (1)");
  ASSERT_EQ(run(*client, "SELECT 1 / 0"), "22012");
  EXPECT_EQ(run(*client, "ROLLBACK TO s"), "40001");
  EXPECT_EQ(run(*client, "ROLLBACK; BEGIN; SAVEPOINT s; ROLLBACK TO s; COMMIT"), "");
}

TEST_F(Sequence, KeyThatAnotherHasTakenIsConflictAfterAlterToo) {
  server.read("CREATE TABLE t (k INT PRIMARY KEY)");
  const auto client = server.connect();
  ASSERT_EQ(run(*client, "BEGIN; INSERT INTO t VALUES (1)"), "");
  server.read("INSERT INTO t VALUES (1)");
  server.read("ALTER TABLE t ADD COLUMN x INT");
  EXPECT_EQ(run(*client, "COMMIT"), "40001");
}

}  // namespace
}  // namespace weir::simulation
