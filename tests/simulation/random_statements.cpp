#include "tests/simulation/random_statements.h"

namespace weir::simulation {
namespace {

// Each <name> in a text stands for one of that rule's choices. A choice that is listed twice is twice as
// likely.
const std::map<std::string, Lines, std::less<>>& rules() {
  static const std::map<std::string, Lines, std::less<>> kRules = {
      {"stream", {"s0", "s0", "s0", "s1"}},
      {"table", {"t0", "t0", "t0", "t1"}},
      {"view", {"v0", "v0", "v1", "v1", "v2"}},
      {"derived", {"d0"}},
      {"sink", {"k0", "k0", "k1"}},
      {"any stream", {"<stream>", "<stream>", "<derived>", "events", "fed0"}},
      {"any relation", {"<table>", "<view>", "<view>", "mirror0", "totals"}},
      {"altered",
       {"STREAM <stream>", "TABLE <table>", "STREAM events", "TABLE accounts", "STREAM fed0",
        "TABLE mirror0"}},
      {"running", {"<view>", "<derived>", "<sink>", "totals", "totals_out", "sampled"}},
      {"key", {"'p'", "'q'", "'a key that is not held in place'"}},
      {"digit", {"1", "2", "3", "4", "5"}},
      {"cascade", {"", " CASCADE"}},
      {"kept", {"retention = '1 day'"}},

      {"relation query",
       {"SELECT k, max(x) AS x FROM <any stream> GROUP BY k",
        "SELECT k, min(x) AS x FROM <any stream> [ROWS <digit>] GROUP BY k",
        "SELECT k, max(x) AS x, count(*) AS extra FROM <any stream> GROUP BY k",
        "SELECT k, x FROM <any relation> WHERE x <> <digit>",
        "SELECT k, x, <digit> AS extra FROM <any relation>", "SELECT * FROM <table>",
        "SELECT DISTINCT l.k, r.x FROM <any relation> l JOIN <any relation> r ON l.k = r.k",
        "SELECT k, (12 / (x % 5))::SMALLINT AS x FROM <table>"}},
      {"stream query",
       {"SELECT k, x FROM <stream> WHERE k = <key>", "SELECT k, x, <digit> AS extra FROM <stream>",
        "SELECT k, max(x) AS x FROM <stream> [TUMBLE <digit>] GROUP BY k",
        "SELECT s.k, t.x FROM <stream> s JOIN <table> t ON s.k = t.k", "ISTREAM(SELECT k, x FROM <table>)"}},
      {"sink query",
       {"<relation query>", "<stream query>", "SELECT k, x FROM <view>", "SELECT k, x FROM <derived>"}},

      {"creation",
       {"CREATE STREAM IF NOT EXISTS <stream> (k TEXT, x SMALLINT, ts BIGINT, WATERMARK FOR ts AS ts - 2)",
        "CREATE TABLE IF NOT EXISTS <table> (k TEXT PRIMARY KEY, x SMALLINT)",
        "CREATE TABLE IF NOT EXISTS t1 AS SELECT k, x FROM <any relation>",
        "CREATE STREAM IF NOT EXISTS fed1 (id BIGINT, k TEXT, x SMALLINT) WITH (connector = 'simulated')",
        "CREATE TABLE IF NOT EXISTS mirror1 (k TEXT PRIMARY KEY, id BIGINT) WITH (connector = 'simulated')",
        "CREATE OR REPLACE VIEW plain AS <relation query>", "CREATE SCHEMA IF NOT EXISTS side"}},
      {"query",
       {"CREATE OR REPLACE MATERIALIZED VIEW <view> WITH (<kept>) AS <relation query>",
        "CREATE OR REPLACE MATERIALIZED VIEW <view> WITH (<kept>) AS <relation query>",
        "CREATE OR REPLACE MATERIALIZED VIEW <view> WITH (<kept>, start = 'retained') AS <relation query>",
        "CREATE OR REPLACE STREAM <derived> AS <stream query>",
        "CREATE OR REPLACE SINK <sink> WITH (connector = 'simulated', name = 'any') AS <sink query>",
        ("CREATE OR REPLACE MATERIALIZED VIEW totals WITH (<kept>) AS SELECT k, count(*) + <digit> AS x FROM "
         "events GROUP BY k"),
        ("CREATE OR REPLACE SINK totals_out WITH (connector = 'simulated', name = 'totals', key = 'k') AS "
         "SELECT k, x FROM totals WHERE x <> -<digit>")}},
      {"drop",
       {"DROP MATERIALIZED VIEW IF EXISTS <view><cascade>", "DROP STREAM IF EXISTS <derived><cascade>",
        "DROP SINK IF EXISTS <sink>", "DROP STREAM IF EXISTS s1<cascade>",
        "DROP TABLE IF EXISTS <table><cascade>", "DROP STREAM IF EXISTS fed1", "DROP TABLE IF EXISTS mirror1",
        "DROP SCHEMA IF EXISTS side<cascade>"}},
      {"rename",
       {"ALTER STREAM <stream> RENAME TO s1", "ALTER TABLE <table> RENAME TO t1",
        "ALTER STREAM s0 RENAME TO away; ALTER STREAM s1 RENAME TO s0; ALTER STREAM away RENAME TO s1",
        "ALTER MATERIALIZED VIEW <view> RENAME TO v2", "ALTER SINK k0 RENAME TO k1",
        "ALTER <altered> RENAME COLUMN extra TO spare", "ALTER STREAM <stream> SET SCHEMA side",
        "ALTER MATERIALIZED VIEW <view> SET SCHEMA side", "COMMENT ON TABLE <table> IS '<digit>'"}},
      {"alteration",
       {"ALTER <altered> ADD COLUMN IF NOT EXISTS extra INT DEFAULT <digit>",
        "ALTER <altered> ADD COLUMN IF NOT EXISTS extra INT",
        "ALTER <altered> DROP COLUMN IF EXISTS extra<cascade>", "ALTER <altered> DROP COLUMN IF EXISTS spare",
        "ALTER <altered> ALTER COLUMN x TYPE INT", "ALTER <altered> ALTER COLUMN x TYPE BIGINT",
        "ALTER STREAM <stream> SET WATERMARK FOR ts AS ts - <digit>"}},
      {"steering",
       {"PAUSE <running>", "RESUME <running>", "RESUME <running>",
        "ALTER MATERIALIZED VIEW <view> SET (on_error = 'ignore')",
        "ALTER MATERIALIZED VIEW <view> SET (on_error = 'stop')",
        "ALTER MATERIALIZED VIEW sampled SET (overload = 'backpressure')",
        "ALTER MATERIALIZED VIEW sampled SET (overload = 'shed')",
        // These fail a query in a way that no replay would by itself.
        "ALTER MATERIALIZED VIEW <view> SET (memory_limit = '1')",
        "ALTER SINK <sink> SET (memory_limit = '1')"}},
      {"temporary",
       {"CREATE TEMP TABLE IF NOT EXISTS scratch AS SELECT k, x FROM <table>; INSERT INTO scratch VALUES "
        "(<key>, <digit>)",
        "CREATE OR REPLACE TEMP VIEW glance AS <relation query>", "DISCARD TEMP"}},
      {"definition",
       {"<creation>", "<creation>", "<query>", "<query>", "<query>", "<query>", "<drop>", "<rename>",
        "<alteration>", "<alteration>", "<alteration>", "<steering>", "<steering>", "<temporary>"}},

      {"row", {"(<key>, <digit>, @ - <digit>)"}},
      {"write",
       {"INSERT INTO <stream> (k, x, ts) VALUES <row>, <row>, <row>",
        "INSERT INTO <stream> (k, x, ts) VALUES <row>",
        "INSERT INTO <table> (k, x) VALUES (<key>, <digit>) ON CONFLICT (k) DO UPDATE SET x = excluded.x",
        "INSERT INTO <table> (k, x) VALUES (<key>, <digit>) ON CONFLICT (k) DO UPDATE SET x = excluded.x",
        "DELETE FROM <table> WHERE k = <key>", "ADVANCE STREAM <stream> TO @"}},
  };
  return kRules;
}

std::string expand(std::string_view text, Dice& dice) {
  for (size_t start = text.find('<'); start != std::string_view::npos; start = text.find('<', start + 1)) {
    const size_t end = text.find('>', start);
    const auto rule = rules().find(text.substr(start + 1, end - start - 1));
    if (rule == rules().end()) continue;
    const std::string choice = expand(dice.pick(rule->second), dice);
    return std::string(text.substr(0, start)) + choice + expand(text.substr(end + 1), dice);
  }
  return std::string(text);
}

}  // namespace

std::string opening_definitions() {
  return R"(
    CREATE TABLE accounts (k TEXT PRIMARY KEY, x SMALLINT);
    INSERT INTO accounts VALUES ('p', 0), ('q', 0), ('r', 0), ('s', 0);
    CREATE TABLE ledger (n INT, part INT, k TEXT);
    CREATE STREAM events (n INT, part INT, k TEXT, x SMALLINT);
    CREATE MATERIALIZED VIEW totals WITH (retention = '1 day') AS SELECT k, count(*) AS x FROM events GROUP BY k;
    CREATE SINK totals_out WITH (connector = 'simulated', name = 'totals', key = 'k') AS SELECT k, x FROM totals;
    CREATE SINK events_out WITH (connector = 'simulated', name = 'events') AS SELECT n, part FROM events;

    CREATE STREAM fed0 (id BIGINT, k TEXT, x SMALLINT, ts BIGINT, filler TEXT, WATERMARK FOR ts AS ts)
      WITH (connector = 'simulated');
    CREATE TABLE mirror0 (k TEXT PRIMARY KEY, id BIGINT, x SMALLINT) WITH (connector = 'simulated');
    CREATE STREAM mirrored AS ISTREAM(SELECT id FROM mirror0);

    CREATE MATERIALIZED VIEW sampled WITH (overload = 'shed', retention = '1 day') AS SELECT id FROM fed0;
    CREATE SINK sampled_out WITH (connector = 'simulated', name = 'sampled', key = 'k', overload = 'shed') AS
      SELECT k, sum(id) FROM fed0 GROUP BY k;
    CREATE MATERIALIZED VIEW squeezed WITH (overload = 'shed', memory_limit = '96 KiB', retention = '1 day') AS
      SELECT count(*), length(max(filler)) FROM fed0 [ROWS 1000 RECENT];

    CREATE SCHEMA side;
    CREATE STREAM s0 (k TEXT, x SMALLINT, ts BIGINT, WATERMARK FOR ts AS ts - 2);
    CREATE TABLE t0 (k TEXT PRIMARY KEY, x SMALLINT);
    CREATE STREAM d0 AS SELECT k, x FROM s0;
    CREATE MATERIALIZED VIEW v0 WITH (retention = '1 day') AS SELECT k, max(x) AS x FROM d0 GROUP BY k;
    CREATE SINK k0 WITH (connector = 'simulated', name = 'any') AS SELECT k, x FROM v0)";
}

std::string random_definition(Dice& dice) { return expand("<definition>", dice); }

std::string random_write(Dice& dice, size_t time) {
  std::string sql = expand("<write>", dice);
  while (sql.find('@') != std::string::npos) sql.replace(sql.find('@'), 1, std::to_string(time));
  return sql;
}

}  // namespace weir::simulation
