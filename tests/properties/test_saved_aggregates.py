"""Every kind of accumulator, in every kind of window, makes the same steps if it is saved on the way."""

from random import Random

import pytest

from properties.laws import compare, line_of, seeds
from support import results
from support.programs import Server

COLUMNS = "k TEXT, x INT, n NUMERIC, d DOUBLE PRECISION, i INTERVAL, j JSONB, w TEXT, ts BIGINT"
VALUES = [
    ["'p'", "'p'", "'q'", "'r'", "'a key that is too long to be stored in place'"],
    ["-3", "0", "1", "2", "7", "70000"],
    ["1.5", "1.50", "-2", "0.001", "12345678901234567890123456789012.5"],
    ["0.1", "-0.3", "1e17", "2.5", "3e-40"],
    ["'1 month'", "'30 days'", "'-2 hours'", "'1 day 1 second'"],
    ["'1'", "'9.5'", "'120'", "'\"a\"'", "'[1, {\"b\": null}]'"],
    ["''", "'é'", "'b'", "'a text that is too long to be stored in place'"],
]

CALLS = {
    "totals": """
        count(*); count(x) FILTER (WHERE d > 0); sum(x); avg(x); sum(ts); sum(n); sum(i); sum(d);
        stddev(d); corr(d, x); min(x); max(d); min(n); max(i); max(w); bool_or(x > 1); arg_min(w, d);
        arg_max(x, w); arg_max(n, i)""",
    "values": """
        percentile_cont(0.3) WITHIN GROUP (ORDER BY d DESC);
        percentile_disc(0.5) WITHIN GROUP (ORDER BY w); string_agg(w, k ORDER BY x DESC, w, k);
        array_agg(x ORDER BY x); count(DISTINCT w); sum(DISTINCT x);
        count(DISTINCT x) FILTER (WHERE d > 0)""",
    "sequences": "first(x); last(w); last(n); string_agg(w, k); array_agg(d)",
    "spellings": """
        min(j); max(j); arg_max(x, j); percentile_disc(0.5) WITHIN GROUP (ORDER BY j);
        count(DISTINCT j); sum(DISTINCT n); max(DISTINCT i)""",
    "sketches that merge": """
        approx_count_distinct(ts); hll(w); count_min(x, 0.1, 0.1); bloom(w, 10, 0.1);
        frequent_items(w, 0.2); approx_top_k(x, 2); approx_moment(x, 2); approx_percentile(d, 0.5);
        histogram(x, 2); histogram(x, 2, 'end_biased')""",
    "sketches that only add": """
        reservoir_sample(w, 3); wavelet(d, 4); approx_inversions(x); hoeffding_tree(w, d, x)""",
}
ADDING = [
    "SELECT k, {} FROM s GROUP BY k",
    "SELECT {} FROM s",
    "SELECT window_start, k, {} FROM s [TUMBLE 20] GROUP BY k",
    "SELECT window_start, k, {} FROM s [RANGE 30 SLIDE 10] GROUP BY k",
    "SELECT window_start, k, {} FROM s [PARTITION BY k SESSION 6]",
    "SELECT window_end, k, {} FROM s [PARTITION BY k ROWS 6 SLIDE 2]",
    "SELECT window_start, k, {} FROM s [TUMBLE 20] GROUP BY k EMIT EVERY 2 ROWS DISCARDING",
    "SELECT window_start, k, {} FROM s [RANGE 30 SLIDE 10] GROUP BY k EMIT EVERY 7 RETRACTING",
]
RETRACTING = [
    "SELECT k, {} FROM s [ROWS 15] GROUP BY k",
    "SELECT k, {} FROM s [PARTITION BY k ROWS 5] GROUP BY k",
    "SELECT {} FROM s [PARTITION BY k ROWS 3]",
]
OTHERS = [
    "SELECT k, count(*), sum(x) FROM s [RANGE 25 APPROXIMATE 0.2] GROUP BY k",
    "SELECT k, count(*), sum(d) FROM s [PARTITION BY k ROWS 9 APPROXIMATE 0.2] GROUP BY k",
    "SELECT hll_count(sketch_merge(h)) FROM (SELECT hll(ts) AS h FROM s [TUMBLE 10]) AS parts",
    # The keys of these have order keys, or several spellings.
    "SELECT j, n, count(*) FROM s [ROWS 15] GROUP BY j, n",
    "SELECT window_start, count(*) FROM s [PARTITION BY j, i SESSION 20]",
    # These keep their rows.
    "SELECT window_start, k, x, j FROM s [RANGE 30 SLIDE 10]",
    "SELECT window_end, k, w FROM s [PARTITION BY k ROWS 6 SLIDE 2]",
    """SELECT window_start, window_end, k, ts FROM s [PARTITION BY k SESSION 3] EMIT ALLOW LATENESS 15
        RETRACTING""",
    "SELECT window_start, count(*) FROM s [TUMBLE 2 FILL]",
    """SELECT a.ts, count(b[*].x), b[1].x FROM PATTERN (EVERY a=s[x < 7] -> b=s[n >= a.n]<2:4> -> EVERY
        c=s[i = a.i] WITHIN 90 PARTITION BY k)""",
    "SELECT a.ts FROM PATTERN (EVERY a=s -> NOT s[j = a.j] FOR 9 PARTITION BY k)",
    "SELECT a.ts, c.ts AS last FROM PATTERN (EVERY a=s, b=s[x >= a.x], c=s WITHIN 25 PARTITION BY k)",
]


def queries_of(family):
    if family == "others":
        return OTHERS
    calls = ", ".join(f"{call.strip()} AS c{number}" for number, call in enumerate(CALLS[family].split(";")))
    return [
        shape.format(calls) for shape in ADDING + (RETRACTING if family != "sketches that only add" else [])
    ]


def definitions(queries):
    views = [
        f"CREATE MATERIALIZED VIEW v{number} WITH (retention = '1 hour') AS {sql}"
        for number, sql in enumerate(queries)
    ]
    return [f"CREATE STREAM s ({COLUMNS}, WATERMARK FOR ts AS ts - 3)", *views]


def random_inserts(random, count):
    time = 0
    for _ in range(count):
        rows = []
        for _ in range(random.randint(10, 30)):
            time += random.choice([0, 1, 1, 2, 5])
            values = ["NULL" if random.random() < 0.1 else random.choice(choices) for choices in VALUES]
            rows.append(f"({', '.join(values)}, {time - random.choice([0, 0, 0, 2, 12])})")
        yield "INSERT INTO s VALUES " + ", ".join(rows)
    yield f"ADVANCE STREAM s TO {time + 100}"


def steps_of_views(connection, count):
    changes = (connection.query(f"SUBSCRIBE v{number} FROM START UNTIL NOW") for number in range(count))
    return [[line_of(*step) for step in results.steps_of(rows)] for rows in changes]


@pytest.mark.parametrize("seed", seeds(1))
@pytest.mark.parametrize("family", [*CALLS, "others"])
def test_saving_and_changing_threads_changes_no_step(tmp_path, family, seed):
    random = Random(f"{seed}{family}")
    queries = queries_of(family)
    threads = random.sample([1, 2, 3, 5], 4)
    *inserts, end = random_inserts(random, len(threads))
    with Server("--threads=1", "--no-http") as server, server.connect() as connection:
        for sql in [*definitions(queries), *inserts, end]:
            connection.query(sql)
        expected = steps_of_views(connection, len(queries))

    runs = [[insert] for insert in inserts]
    runs[0][:0] = definitions(queries)
    runs[-1].append(end)
    for count, statements in zip(threads, runs, strict=True):
        with (
            Server(f"--threads={count}", "--no-http", data=tmp_path) as server,
            server.connect() as connection,
        ):
            for sql in [*statements, "CHECKPOINT"]:
                connection.query(sql)
            actual = steps_of_views(connection, len(queries)) if statements is runs[-1] else None
    for sql, want, got in zip(queries, expected, actual, strict=True):
        assert want, sql
        compare(f"{sql}: step", want, got)
