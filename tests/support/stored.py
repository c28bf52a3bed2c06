"""The inputs of what tests/stored/make.py makes, and the writes with which the tests go on from it."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from support import results
from support.programs import ROOT
from support.wire import Connection

STORED = ROOT / "tests/stored"
KEYS = ["'p'", "'q'", "'a key that is long'", "'p'", "NULL", "'r'", "'q'"]
OPERATOR_INPUTS = """
    CREATE STREAM a (k TEXT, x INT, y INT, ts BIGINT, WATERMARK FOR ts AS ts - 3) WITH (retention = '0');
    CREATE STREAM b (k TEXT, x INT, y INT, ts BIGINT, WATERMARK FOR ts AS ts) WITH (retention = '0');
    CREATE TABLE t (k TEXT, x INT, y INT);
    CREATE TABLE u (k TEXT PRIMARY KEY, x INT, y INT);
    CREATE FUNCTION twice(x INT) RETURNS INT RETURN 2 * x;
    CREATE VIEW plain AS SELECT k, twice(x) AS doubled FROM t WHERE y > 0;
    CREATE STREAM retimed (WATERMARK FOR ts AS ts - 5) WITH (retention = '0')
        AS SELECT ts - x AS ts FROM b WHERE x >= 0;
    CREATE MATERIALIZED VIEW expiring WITH (state_ttl = 12) AS SELECT x, y, count(*) FROM a GROUP BY x, y;
"""
# A round of writes takes five ticks. These come before the checkpoint, after it, and after the upgrade.
SAVED_ROUNDS, LOGGED_ROUNDS, LATER_ROUNDS = range(7), range(7, 8), range(8, 11)


def statements_in(text: str) -> list[str]:
    return [" ".join(sql.split()) for sql in re.sub(r"--.*", "", text).split(";") if sql.strip()]


def operator_views() -> dict[str, str]:
    queries = statements_in((STORED / "operators.sql").read_text())
    return {f"v{number}": query for number, query in enumerate(queries, 1)}


def values(n: int) -> str:
    return f"{KEYS[n * 3 % 7]}, {'NULL' if n % 11 == 10 else n * 7 % 13 % 5}, {n * n % 17 % 5}"


def writes(rounds: Iterable[int]) -> Iterator[str]:
    for n in rounds:
        ticks = [5 * n + tick for tick in (1, 0, 4, 2, 4, -3)]  # the last is late
        yield "INSERT INTO a VALUES " + ", ".join(f"({values(6 * n + i)}, {t})" for i, t in enumerate(ticks))
        yield "INSERT INTO b VALUES " + ", ".join(
            f"({values(5 * n + i + 2)}, {5 * n + i})" for i in (0, 1, 3)
        )
        yield f"INSERT INTO t VALUES ({values(2 * n)}), ({values(2 * n + 1)})"
        yield f"DELETE FROM t WHERE x = {n * 2 % 5} AND y <> {n % 5}"
        row = f"{KEYS[n % 3]}, {n * 3 % 5}, {n % 4}"
        yield f"INSERT INTO u VALUES ({row}) ON CONFLICT (k) DO UPDATE SET x = excluded.x, y = excluded.y"


def later_steps(connection: Connection) -> str:
    """Makes the last writes, and gives each query with the steps that they bring."""
    views = operator_views()
    for name in views:
        connection.query(f"SELECT count(*) FROM {name}")  # which waits for it to catch up
        connection.query(f"ALTER MATERIALIZED VIEW {name} SET (retention = '1 day')")
    for sql in [*writes(LATER_ROUNDS), "ADVANCE STREAM a TO 90", "ADVANCE STREAM b TO 90"]:
        connection.query(sql)
    lines = []
    for name, query in views.items():
        rows = connection.query(f"SUBSCRIBE {name} FROM START UNTIL NOW")
        lines.append(f"{query}; to step {rows[-1][0] if rows else None}")
        for time, changes in results.steps_of(rows):
            when = time if time.lstrip("-").isdigit() else "*"  # a query of tables goes by the server's clock
            lines.append(
                " ".join([f"  @{when}", *sorted(f"{sign}({','.join(row)})" for sign, *row in changes)])
            )
    return "\n".join(lines) + "\n"


def write_entry_files(root: Path) -> None:
    """Those that entries.sql reads, less the one that a table is loaded from."""
    for name in ("finite.csv", "followed.csv"):
        (root / name).write_text("n\n1\n2\n")
        os.utime(root / name, (1_700_000_000, 1_700_000_000))


# The scripts of shards-1-queries.json.gz, each with whether it is split by a key.
# A fix has changed the last five.
SHARD_INPUTS = """
    CREATE STREAM s (k INT, v INT, ts BIGINT, WATERMARK FOR ts AS ts - 2) WITH (header = false);
    CREATE TABLE t (k INT PRIMARY KEY, name TEXT);
    INSERT INTO t VALUES (0, 'none'), (1, 'one'), (2, 'two');
    CREATE FUNCTION twice(x INT) RETURNS INT RETURN 2 * x;
    CREATE VIEW doubled AS SELECT k, twice(v) AS v FROM s;
"""
SHARD_QUERIES = {
    "SELECT k, sum(v), count(DISTINCT v) FROM doubled GROUP BY k": True,
    "SELECT name, count(*), max(v) FROM s [ROWS 5] JOIN t USING (k) GROUP BY name": False,
    "SELECT name, count(*), max(v) FROM s JOIN t USING (k) GROUP BY k, name": True,
    "SELECT k, min(v), avg(v) FROM s [RANGE 9] GROUP BY k": True,
    "SELECT window_start, count(*), sum(v), approx_count_distinct(v) FROM s [RANGE 12 SLIDE 4]": True,
    "SELECT k, window_start, count(*) FROM s [PARTITION BY k SESSION 4]": True,
    "SELECT k, ts, sum(v) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) FROM s": True,
    "SELECT a.ts, b.ts AS next FROM PATTERN (EVERY a=s -> b=s[v > a.v] WITHIN 9 PARTITION BY k)": True,
    "SELECT a.ts, b.ts AS next FROM s a JOIN s b ON a.k = b.k AND b.ts BETWEEN a.ts + 1 AND a.ts + 6": True,
    "SELECT k, v FROM s WHERE v > (SELECT avg(v) FROM s [ROWS 4])": False,
    "SELECT k, window_start, first(v), last(v) FROM s [TUMBLE 10] GROUP BY k": True,
    "SELECT k, ts, sum(v) OVER (PARTITION BY k ORDER BY ts RANGE 7 PRECEDING) FROM s": True,
    "SELECT k, sum(DISTINCT v * 1.0) FROM s [RANGE 9] GROUP BY k": True,
    "SELECT count(*) FROM (SELECT (v || repeat('.0', k % 2))::JSONB AS j FROM s) GROUP BY j": False,
    "SELECT * FROM (SELECT v, ts FROM s [ROWS 30] ORDER BY v DESC, ts) LIMIT 2": False,
}


def shard_rows(first: int, end: int) -> bytes:
    return "".join(f"{n % 3},{n * 7 % 5},{n}\n" for n in range(first, end)).encode()
