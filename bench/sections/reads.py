"""What a small read costs in a large view and in a small one, while the view is being written."""

from random import Random

from engines import expect
from options import Options
from section import Figures, Section, Table, medians, number
from server import Server

SMALL = 10_000
READS = 1000
STEP_ROWS = 100_000
CASES = {
    "key": ("SELECT n FROM v WHERE a = {a} AND b = 3", 1),
    "prefix": ("SELECT n FROM v WHERE a = {a}", 10),
    "in": ("SELECT n FROM v WHERE a IN ({a}, {a} + 1) AND b = 3", 2),
    "any": ("SELECT n FROM v WHERE a = ANY (ARRAY[{a}, {a} + 1]) AND b = 3", 2),
    "or": ("SELECT n FROM v WHERE (a = {a} AND b = 3) OR (a = {a} + 1 AND b = 4)", 2),
    "range": ("SELECT n FROM v WHERE a BETWEEN {a} AND {a} + 1", 20),
    "top": ("SELECT n FROM v WHERE a >= {a} ORDER BY a, b LIMIT 5", 5),
    "index": ("SELECT n FROM v WHERE first = {a} * 10", 1),
    "join": ("SELECT n FROM (VALUES ({a}, 3)) w(a, b) JOIN v USING (a, b)", 1),
}


def read_micros(case: str, keys: int, runs: int) -> float:
    """Each read follows a write, so that no copy of the view can be used twice. It counts the CPU of both."""
    sql, wanted = CASES[case]
    random = Random(keys)
    with Server() as server:
        client = server.connect()
        client.query(
            "CREATE STREAM s (k BIGINT) WITH (retention = '0'); CREATE MATERIALIZED VIEW v AS "
            "SELECT k / 10 AS a, k % 10 AS b, count(*) AS n, min(k) AS first FROM s GROUP BY 1, 2"
        )
        for first in range(0, keys, STEP_ROWS):
            last = min(first + STEP_ROWS, keys) - 1
            client.query(f"INSERT INTO s SELECT n FROM generate_series({first}, {last}) AS g(n)")
        if case == "index":
            client.query("CREATE INDEX ON v (first)")
        client.query(sql.format(a=0))
        rounds = []
        for _ in range(runs):
            before = server.cpu_s()
            for _read in range(READS):
                client.query(f"INSERT INTO s VALUES ({random.randrange(keys)})")
                expect("rows read", len(client.query(sql.format(a=random.randrange(keys // 10 - 1)))), wanted)
            rounds.append({"micros": (server.cpu_s() - before) / READS * 1e6})
        return float(medians(rounds)["micros"])


def measure(case: str, options: Options, figures: Figures) -> None:
    keys = max(options.events, SMALL)
    figures |= {
        "keys": keys,
        "small_micros": read_micros(case, SMALL, options.runs),
        "large_micros": read_micros(case, keys, options.runs),
    }


TABLE = Table(
    "A single-row INSERT and a small read of its view: server CPU microseconds",
    "read",
    [
        number(f"{SMALL:,} keys", "small_micros"),
        number("keys in the large view", "keys"),
        number("the large view", "large_micros"),
        number("ratio", lambda f: f["large_micros"] / f["small_micros"], ".2f"),
    ],
)
SECTION = Section(list(CASES), measure, [TABLE])
