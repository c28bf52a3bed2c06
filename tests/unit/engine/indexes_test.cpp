#include "tests/unit/engine/harness.h"

namespace weir {
namespace {

class LargeView : public EngineTest {
 protected:
  static constexpr int64_t kKeys = 50'000;

  // Only the last key has a sum that is not zero.
  void SetUp() override {
    run("CREATE STREAM s (k INT, x INT); CREATE MATERIALIZED VIEW v AS SELECT k, sum(x) AS n FROM s GROUP BY "
        "k");
    run(fmt::format("INSERT INTO s SELECT n, n / {0} FROM generate_series(1, {0}) AS g(n)", kKeys));
    state_bytes = std::stoll(run("SELECT state_bytes FROM weir.queries").at(0));
  }

  // It divides by zero if it reads any other key.
  std::string error_of_range_read() {
    return error_of(*first, fmt::format("SELECT k FROM v WHERE 1 / n > 0 AND k >= {}", kKeys));
  }
  Lines status() { return run("SELECT status FROM weir.queries"); }

  int64_t state_bytes = 0;
};

TEST_F(LargeView, RefusesAnIndexThatWouldTakeItPastItsLimit) {
  run(fmt::format("ALTER MATERIALIZED VIEW v SET (memory_limit = '{}')", state_bytes + 10 * kKeys));
  EXPECT_THAT(error_of(*first, "CREATE INDEX ON v (n)"), StartsWith("53200"));
  EXPECT_EQ(error_of_range_read(), "");
  run("INSERT INTO s VALUES (1, 0)");
  EXPECT_EQ(status(), Lines{"running"});
}

TEST_F(LargeView, CountsAllTheIndexesOfATransaction) {
  run(fmt::format("ALTER MATERIALIZED VIEW v SET (memory_limit = '{}')", state_bytes + 50 * kKeys));
  EXPECT_THAT(error_of(*first, "CREATE INDEX ON v (n); CREATE INDEX ON v (n, k)"), StartsWith("53200"));
  run("CREATE INDEX ON v (n)");
  run("INSERT INTO s VALUES (1, 0)");
  EXPECT_EQ(status(), Lines{"running"});
}

TEST_F(LargeView, CountsAnIndexBeforeItsNextRound) {
  run(fmt::format("ALTER SYSTEM SET memory_limit = '{}'", state_bytes + 50 * kKeys));
  run("CREATE INDEX by_sum ON v (n)");
  EXPECT_THAT(error_of(*first, "CREATE INDEX ON v (n, k)"), StartsWith("53200"));
  run("DROP INDEX by_sum");
  run("CREATE INDEX ON v (n, k)");
}

TEST_F(LargeView, RefusesAReplacementWhoseIndexWouldNotFit) {
  const std::string view =
      fmt::format("MATERIALIZED VIEW w WITH (memory_limit = '{}')", state_bytes + 10 * kKeys);
  run(fmt::format("CREATE {} AS SELECT k, sum(x) AS n FROM s WHERE k = 1 GROUP BY k", view));
  run("CREATE INDEX ON w (n)");
  EXPECT_THAT(
      error_of(*first, fmt::format("CREATE OR REPLACE {} AS SELECT k, sum(x) AS n FROM s GROUP BY k", view)),
      testing::HasSubstr("its indexes would take"));
  EXPECT_EQ(run("SELECT k FROM w"), Lines{"1"});
}

TEST_F(LargeView, GivesUpTheOrderOfItsKeysBeforeMemoryRunsShort) {
  EXPECT_EQ(error_of_range_read(), "");
  run(fmt::format("ALTER SYSTEM SET memory_limit = '{}'", state_bytes + 24 * kKeys));
  EXPECT_EQ(status(), Lines{"running"});
  EXPECT_THAT(error_of_range_read(), StartsWith("22012"));
  EXPECT_EQ(run(fmt::format("SELECT n FROM v WHERE k >= {}", kKeys)), Lines{"1"});
}

}  // namespace
}  // namespace weir
