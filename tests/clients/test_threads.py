"""Threads, policies and sharing change no answer, on enough rows to keep every thread busy."""

import itertools
import random
import re
import runpy
from pathlib import Path

import pytest

from support.programs import ROOT, Server, run_shell

POLICIES = ["round_robin", "fifo", "greedy", "chain"]
NEXMARK = runpy.run_path(str(ROOT / "bench/queries.py"))


def steps_of(connection, subject):
    """A step's rows may come in any order. The last has its position."""
    steps = [[]]
    for position, *row in connection.query(f"SUBSCRIBE {subject} FROM START UNTIL NOW"):
        steps[-1].append(row)
        if position:
            steps.append([])
    return [sorted(step, key=str) for step in steps if step]


@pytest.fixture(scope="module")
def auction_sites():
    with (
        Server("--threads=1") as alone,
        Server("--threads=4") as threaded,
        alone.connect() as first,
        threaded.connect() as second,
    ):
        for connection, (name, columns) in itertools.product([first, second], NEXMARK["INPUTS"].items()):
            connection.query(
                f"CREATE STREAM {name} ({columns}, WATERMARK FOR ts AS ts - INTERVAL '40 ms')"
                " WITH (connector = 'nexmark', rows = 20000)"
            )
        yield first, second


@pytest.mark.parametrize(("name", "policy"), zip(NEXMARK["QUERIES"], itertools.cycle(POLICIES)))
def test_four_threads_make_the_same_steps_as_one(auction_sites, name, policy):
    alone, threaded = auction_sites
    threaded.query(f"ALTER SYSTEM SET scheduler = '{policy}'")
    subject = f"({NEXMARK['QUERIES'][name].sql})"
    expected = steps_of(alone, subject)
    assert expected
    assert steps_of(threaded, subject) == expected


def test_a_join_of_disordered_streams_under_state_ttl_is_the_same_on_any_number_of_threads():
    rows = "SELECT n * {} % 23, n + n * 37 % 90 FROM generate_series(1, 400) g(n)"
    sql = "".join(
        f"CREATE STREAM {name} (k INT, t BIGINT, WATERMARK FOR t AS t - 100);"
        f"INSERT INTO {name} {rows.format(stride)};"
        for name, stride in [("a", 5), ("b", 7)]
    )
    sql += "CREATE MATERIALIZED VIEW v WITH (state_ttl = 8) AS SELECT count(*) FROM a JOIN b USING (k);"
    sql += "SELECT * FROM v"
    (answer,) = {run_shell(f"--threads={n}", "--format=csv", "-c", sql).stdout for n in (1, 2, 4)}
    assert int(answer.split()[1]) > 0


def untidy_csv():
    """Several chunks long. Some rows are bad, and some fields hold line breaks, near any place to cut."""
    rng = random.Random(3)
    lines = ["n,note\n"]
    for n in range(150_000):
        note = '"' + "1,x\n" * 200 + '"' if 40_000 < n < 43_000 else "a note " * rng.randrange(8)
        lines.append(f"{'oops' if n == 100_000 else n},{note}\n")
    return "".join(lines)


@pytest.mark.parametrize("on_error", ["ignore", "stop"])
def test_a_file_parsed_in_parallel_gives_the_rows_and_errors_of_one_read_in_order(tmp_path, on_error):
    (tmp_path / "s.csv").write_text(untidy_csv())
    sql = (
        f"CREATE STREAM s (n INT, note TEXT)"
        f" WITH (connector = 'file', path = 's.csv', on_error = '{on_error}');"
        "SELECT count(*), string_agg(n || coalesce(note, ''), '') FROM s; SELECT detail FROM weir.rejected"
    )
    alone, threaded = (run_shell(f"--threads={n}", "--format=csv", "-c", sql, cwd=tmp_path) for n in (1, 4))
    assert "line 699802" in alone.stdout + alone.stderr
    assert (threaded.stdout, threaded.stderr) == (alone.stdout, alone.stderr)


SHARED_FILTERS = [
    "SELECT v FROM s WHERE {}",
    "SELECT count(*), max(v) FROM s WHERE {} AND v % 2 = 0",
    "SELECT sum(v) FROM (SELECT v FROM s WHERE {}) chosen [ROWS 3]",
]


def test_views_that_share_an_index_of_their_filters_make_the_steps_that_they_would_alone(raw):
    raw.query("CREATE STREAM s (k INT, name TEXT, v INT)")
    # The second of each pair is no equality, so that its view sees every row.
    tests = [(f"k = {k}", f"k BETWEEN {k} AND {k}") for k in (0, 1, 1, 7, 99)]
    tests += [(f"name = '{name}'", f"name BETWEEN '{name}' AND '{name}'") for name in ("n0", "n3")]
    twins = [[sql.format(test) for test in pair] for sql in SHARED_FILTERS for pair in tests]
    for number, pair in enumerate(twins):
        for name, sql in zip(["indexed", "plain"], pair, strict=True):
            raw.query(f"CREATE MATERIALIZED VIEW {name}{number} WITH (retention = '1 hour') AS {sql}")
    for rows in (1, 9000, 3, 500):
        raw.query(
            f"INSERT INTO s SELECT nullif(n % 11, 2), 'n' || n % 5, n FROM generate_series(1, {rows}) g(n)"
        )

    def changes(name):
        """Without the times at which the views began."""
        return [[row[1:] for row in step] for step in steps_of(raw, name)]

    assert sum(len(changes(f"plain{number}")) for number in range(len(twins))) > 5000
    for number, (sql, _) in enumerate(twins):
        assert changes(f"indexed{number}") == changes(f"plain{number}"), sql


def test_views_over_equal_windows_and_joins_hold_one_copy_of_their_rows():
    def peak_kib(views):
        with Server("--threads=1") as server, server.connect() as connection:
            connection.query(
                "CREATE STREAM s (k INT, note TEXT) WITH (retention = '0 seconds'); CREATE STREAM t (k INT)"
            )
            for n in range(views):
                connection.query(
                    f"CREATE SINK w{n} WITH (connector = 'blackhole') AS"
                    " SELECT sum(length(note)) FROM s [ROWS 1000000];"
                    f"CREATE SINK j{n} WITH (connector = 'blackhole') AS SELECT note FROM s JOIN t USING (k)"
                )
            for _ in range(10):
                connection.query(
                    "INSERT INTO s SELECT n % 9, repeat('x', 500) || n FROM generate_series(1, 10000) g(n)"
                )
            connection.query("SET wait_for_queries = on")
            assert int(connection.query("SELECT min(state_bytes) FROM weir.queries")[0][0]) > 50_000_000
            status = Path(f"/proc/{server.process.pid}/status").read_text()
            return int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    assert peak_kib(8) < 2 * peak_kib(1)


def test_explain_analyze_counts_the_rows_of_a_view_and_of_a_one_shot_query(raw):
    query = "SELECT k, sum(v) FROM s WHERE v > 60 GROUP BY k"
    raw.query(f"CREATE STREAM s (k INT, v INT); CREATE MATERIALIZED VIEW m AS {query}")
    raw.query("INSERT INTO s SELECT n % 5, n FROM generate_series(1, 100) AS g(n)")
    for subject, rows_out in [("m", 75), (query, 5)]:
        plan = "\n".join(line for (line,) in raw.query(f"EXPLAIN ANALYZE {subject}"))
        assert re.search(r"Filter v > 60\n +rows in: 100, out: 40, time: [\d.]+ ms", plan), plan
        assert re.search(rf"Aggregate.*\n +rows in: 40, out: {rows_out},.*\n +synopsis: groups, \d+", plan), (
            plan
        )
