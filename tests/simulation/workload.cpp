#include "tests/simulation/workload.h"

#include <array>

namespace weir::simulation {
namespace {

// Between them they have every kind of synopsis.
constexpr std::array kQueries = {
    "SELECT k, sum(x) AS n, min(x), count(DISTINCT x) FROM a [ROWS 5] GROUP BY k",
    "SELECT k, max(x), avg(x), stddev_pop(x::DOUBLE) > 1 AS wide FROM a [RANGE 6] GROUP BY k",
    "SELECT k, x FROM a [PARTITION BY k ROWS 2]",
    "SELECT window_start, k, sum(x) FROM a [TUMBLE 5] GROUP BY k",
    "SELECT window_start, count(*), max(x) FROM a [RANGE 9 SLIDE 3]",
    "SELECT window_start, k, count(*) FROM a [PARTITION BY k SESSION 3]",
    "SELECT window_end, sum(x), string_agg(k, '') FROM a [ROWS 4 SLIDE 2]",
    "SELECT window_start, sum(x) FROM a [TUMBLE 8] EMIT EVERY 2 ROWS ALLOW LATENESS 4",
    "SELECT window_start, k, x FROM a [TUMBLE 6] ORDER BY x DESC LIMIT 2",
    "SELECT a.k, count(*) FROM a [ROWS 3] LEFT JOIN b [RANGE 4] ON a.k = b.k GROUP BY a.k",
    "SELECT a.x, b.x AS y FROM a LEFT JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts - 1 AND a.ts + 1 WHERE a.x < "
    "3",
    "SELECT a.ts, t.x FROM a JOIN t ON a.k = t.k",
    "SELECT k, sum(x) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) FROM b",
    "SELECT k, x FROM a QUALIFY row_number() OVER (PARTITION BY k ORDER BY x DESC) <= 2",
    "SELECT p.x, q.x AS y FROM PATTERN (EVERY p=a -> q=b[x > p.x] WITHIN 5 PARTITION BY k)",
    "SELECT p.ts FROM PATTERN (EVERY p=b -> NOT a[k = p.k] FOR 3)",
    "SELECT p.x, q.x AS y FROM PATTERN (EVERY p=a, q=a[x > p.x])",
    "SELECT k FROM a [ROWS 4] EXCEPT SELECT k FROM t",
    "RSTREAM(SELECT count(*) FROM b [RANGE 3])",
    "SELECT sum(x) FROM a EMIT EVERY 4",
    "SELECT sum(100 / x) FROM a WHERE k = 'p'",
    "SELECT count(*) FROM followed JOIN b [ROWS 2] USING (k)",
    "SELECT sum(n) FROM followed",
    "SELECT * FROM t",
    "SELECT * FROM fragile JOIN b [ROWS 2] USING (k)",
    "SELECT * FROM a [ROWS 2]",
};

using Step = Workload::Step;

class Maker {
 public:
  explicit Maker(Dice& dice)
      : dice_(dice), bulk_rows_(below(8) > 0 ? 0 : 1200), bulk_width_(below(8) > 0 ? 200 : 2000) {}

  size_t below(size_t limit) { return dice_.below(limit); }

  static std::string view(const std::string& name, std::string_view query) {
    return fmt::format("CREATE MATERIALIZED VIEW IF NOT EXISTS {} WITH (retention = '1 day') AS {}", name,
                       query);
  }
  std::string_view any_query() { return kQueries[below(kQueries.size())]; }

  Step step() {
    if (is_renamed_) return below(3) > 0 ? Step{insert("side.away", "y")} : rename();
    const size_t choice = below(100);
    if (choice < 2) return rename();
    if (choice < 8) return {.sql = alteration(), .is_block = true, .may_be_refused = true};
    if (choice < 72) return {write()};
    if (choice < 84) return {definition(false)};
    Lines statements(1 + below(3));
    for (std::string& statement : statements) statement = below(3) > 0 ? write() : definition(true);
    if (below(2) == 0)
      statements.push_back("SAVEPOINT s; DROP STREAM b CASCADE; " + change_table() + "; ROLLBACK TO s");
    return {.sql = join(statements, "; "), .is_block = true};
  }

  // Gives the stream `a` and its column other names, or their own again.
  Step rename() {
    is_renamed_ = !is_renamed_;
    return {.sql = is_renamed_ ? "ALTER STREAM a RENAME COLUMN x TO y; ALTER STREAM a RENAME TO away; ALTER "
                                 "STREAM away SET SCHEMA side"
                               : "ALTER STREAM away SET SCHEMA public; ALTER STREAM away RENAME TO a; ALTER "
                                 "STREAM a RENAME COLUMN y TO x",
            .is_block = true};
  }
  bool is_renamed() const { return is_renamed_; }

 private:
  std::string write() {
    if (below(6) == 0) return write_beside_failing_rows();
    const size_t choice = below(83);
    if (choice < 50) return insert(below(3) > 0 ? "a" : "b");
    if (choice < 56) {
      time_ += below(6);
      return fmt::format("ADVANCE STREAM {} TO {}", below(2) > 0 ? "a" : "b", time_);
    }
    if (choice < 70) return change_table();
    if (choice < 75) return fmt::format("INSERT INTO clocked VALUES ({})", below(9));
    if (bulk_rows_ > 0) {
      return fmt::format(
          "INSERT INTO bulk SELECT n, repeat('w', {}) || n FROM generate_series(1, {}) AS g(n)", bulk_width_,
          bulk_rows_);
    }
    const std::string rows = insert("a");
    return rows + "; " + change_table();
  }

  std::string write_beside_failing_rows() {
    if (below(2) == 0) return fmt::format("INSERT INTO waiting VALUES ({})", below(3));
    const size_t k = below(2);
    return fmt::format("INSERT INTO u VALUES ('{}', {}) ON CONFLICT (k) DO UPDATE SET x = excluded.x", k,
                       below(3));
  }

  std::string alteration() {
    const std::string object = dice_.pick({"STREAM a", "STREAM b", "TABLE t"});
    if (below(4) == 0) return fmt::format("ALTER STREAM a SET WATERMARK FOR ts AS ts - {}", 1 + below(5));
    return fmt::format(
        "ALTER {} {}", object,
        dice_.pick({"ALTER COLUMN x TYPE INT", "ALTER COLUMN x TYPE INT", "DROP COLUMN IF EXISTS more",
                    "ADD COLUMN IF NOT EXISTS more INT DEFAULT 7"}));
  }

  std::string key() {
    return quote_literal(std::array{"p", "q", "r", "a key that is not held in place"}[below(4)]);
  }

  std::string insert(std::string_view stream, std::string_view column = "x") {
    std::vector<std::string> rows(1 + below(5));
    for (std::string& row : rows) {
      const std::string k = key();
      const size_t x = below(6);
      time_ += below(3);
      row = fmt::format("({}, {}, {})", k, x, time_ - (below(4) > 0 ? 0 : below(7)));
    }
    return fmt::format("INSERT INTO {} (k, {}, ts) VALUES {}", stream, column, join(rows, ", "));
  }

  std::string change_table() {
    const std::string k = key();
    if (below(4) == 0) return below(4) == 0 ? "TRUNCATE t" : "DELETE FROM t WHERE k = " + k;
    return fmt::format("INSERT INTO t (k, x) VALUES ({}, {}) ON CONFLICT (k) DO UPDATE SET x = t.x + 1", k,
                       below(9));
  }

  std::string definition(bool is_in_block) {
    const std::string later = fmt::format("later{}", below(3));
    switch (below(8)) {
      case 0: return "DROP MATERIALIZED VIEW IF EXISTS " + later;
      case 1:
        return fmt::format("ALTER {} ADD COLUMN IF NOT EXISTS more INT",
                           below(2) > 0 ? "STREAM a" : "TABLE t");
      case 2:
      case 3:
        // The statements after it in a block would find the queries as they were before.
        if (is_in_block) return insert("b");
        return (is_paused_ = !is_paused_) ? "PAUSE followed; PAUSE lengths"
                                          : "RESUME followed; RESUME lengths";
      case 4:
        if (is_paused_) return insert("b");
        return fmt::format(
            "CREATE OR REPLACE MATERIALIZED VIEW followed WITH (retention = '1 day') AS "
            "SELECT k, sum(x) AS n FROM a [ROWS {}] GROUP BY k",
            1 + below(6));
      default: return is_paused_ ? insert("b") : view(later, any_query());
    }
  }

  Dice& dice_;
  size_t bulk_rows_;
  size_t bulk_width_;
  size_t time_ = 10;
  bool is_paused_ = false;
  bool is_renamed_ = false;
};

}  // namespace

std::string Workload::Step::script(size_t number) const {
  const std::string noted = fmt::format("{}; INSERT INTO progress VALUES ({})", sql, number);
  return is_block ? "BEGIN; " + noted + "; COMMIT" : noted;
}

std::string Workload::refusal(size_t number, const SqlError& error) {
  return fmt::format("INSERT INTO progress VALUES ({}, {})", number, quote_literal(error.message));
}

Workload::Workload(Dice& dice) : destinations{"any", "followed"} {
  Maker maker(dice);
  Lines opening = {
      "CREATE TABLE IF NOT EXISTS progress (step INT, refusal TEXT); CREATE SCHEMA IF NOT EXISTS side;"
      "CREATE STREAM IF NOT EXISTS a (k TEXT, x SMALLINT, ts BIGINT, WATERMARK FOR ts AS ts - 2);"
      "CREATE STREAM IF NOT EXISTS b (k TEXT, x SMALLINT, ts BIGINT, WATERMARK FOR ts AS ts);"
      "CREATE STREAM IF NOT EXISTS clocked (x INT); CREATE STREAM IF NOT EXISTS bulk (n INT, filler TEXT);"
      "CREATE TABLE IF NOT EXISTS t (k TEXT PRIMARY KEY, x SMALLINT);"
      "CREATE TABLE IF NOT EXISTS u (k TEXT PRIMARY KEY, x INT); CREATE STREAM IF NOT EXISTS waiting (n INT)",
      Maker::view("followed", "SELECT k, sum(x) AS n FROM a [ROWS 3] GROUP BY k"),
      // It fails while a row of the table has a multiple of 3.
      Maker::view("fragile", "SELECT k, 12 / (x % 3) AS share FROM t"),
      // These make their stream wait for the mend. They have a table of their own, since no ALTER can follow
      // them meanwhile.
      Maker::view("checked", "SELECT k, 12 / (x % 3) AS share FROM u"),
      Maker::view("shares", "SELECT n, sum(share) AS total FROM waiting, checked GROUP BY n"),
      Maker::view("own_shares", "SELECT n, (SELECT sum(12 / (x % 3)) FROM u) AS total FROM waiting"),
      Maker::view("all_shares", "SELECT sum(total) FROM own_shares"),
      Maker::view("recent", "SELECT sum(x) FROM clocked [RANGE 7 SECONDS]"),
      Maker::view("lengths", "SELECT n, length(filler) FROM bulk [ROWS 1500 RECENT] WHERE n % 400 = 0"),
      fmt::format("CREATE SINK IF NOT EXISTS any_out WITH (connector = 'simulated', name = 'any') AS {}",
                  maker.any_query()),
      ("CREATE SINK IF NOT EXISTS followed_out WITH (connector = 'simulated', name = 'followed', key = 'k') "
       "AS SELECT * FROM followed"),
  };
  for (size_t i = 0; i < 3; ++i) opening.push_back(Maker::view(fmt::format("first{}", i), maker.any_query()));
  for (std::string& sql : opening) steps.push_back({std::move(sql)});
  opening_steps = steps.size();
  for (size_t left = 15 + maker.below(20); left > 0; --left) steps.push_back(maker.step());
  if (maker.is_renamed()) steps.push_back(maker.rename());
  steps.push_back(
      {"RESUME followed; RESUME lengths; DELETE FROM t WHERE x % 3 = 0; DELETE FROM u WHERE x = 0"});

  // A CREATE that is run twice reports the late rows of its history twice.
  readings = {"SELECT * FROM weir.rejected WHERE object LIKE 'first%'",
              "SELECT * FROM t",
              "SELECT * FROM progress",
              "SELECT count(*), sum(n), sum(length(filler)) FROM bulk",
              "SELECT name, rows, late_rows FROM weir.streams",
              "SELECT name, status, rows_in, rows_out, late_rows, error_rows FROM weir.queries"};
}

}  // namespace weir::simulation
