"""Random queries are saved in mid-run, and go on with another number of threads."""

from contextlib import suppress
from functools import partial
from random import Random

import pytest

from properties.event_time_queries import EventTimeQueries
from properties.feed import random_feed, statements_of
from properties.laws import Scenario, Session, expected_lines, names_in, seeds
from properties.model import Source, Table, TooLarge, contents_after
from properties.pattern_queries import PatternQueries
from properties.queries import Queries
from support import results
from support.programs import Server
from support.wire import SqlError

FAMILIES = {
    **{f"sliding {number}": Queries for number in range(4)},
    **{family: partial(EventTimeQueries, family) for family in EventTimeQueries.FAMILIES},
    **{f"patterns {family}": partial(PatternQueries, family) for family in PatternQueries.FAMILIES},
}
# A server takes longer to start than a query to run, so several queries share one.
QUERIES_IN_A_RUN = 10
THREADS = [1, 2, 3, 5]


def inputs_of(query):
    return names_in(query, Source), names_in(query, Table)


def queries_on_one_feed(make_queries, random):
    """A feed, and queries that read all its streams and tables, each with its changes by the model."""
    inputs = inputs_of(make_queries(random).query())
    feed = random_feed(random, *inputs)
    queries = []
    for _ in range(50 * QUERIES_IN_A_RUN):
        query = make_queries(random).query()
        if inputs_of(query) == inputs and len(queries) < QUERIES_IN_A_RUN:
            with suppress(TooLarge):
                queries.append((query.sql, Scenario(query, feed, 0).changes(0)))
    return (feed, queries) if queries else queries_on_one_feed(make_queries, random)


@pytest.mark.parametrize("seed", seeds(2))
@pytest.mark.parametrize("family", FAMILIES)
def test_queries_make_the_models_steps_as_their_threads_change(tmp_path, family, seed):
    random = Random(f"{seed}{family}")
    feed, queries = queries_on_one_feed(FAMILIES[family], random)
    cuts = [0, *sorted(random.sample(range(1, len(feed.events)), len(THREADS) - 1)), len(feed.events)]
    script = []
    for run, threads in enumerate(random.sample(THREADS, len(THREADS))):
        flags = f"--threads={threads}"
        with Server(flags, "--no-http", data=tmp_path) as server, server.connect() as connection:
            session = Session(connection, flags)
            session.script = script
            script.append(f"-- the server starts with {flags}")
            try:
                if run == 0:
                    session.run(*feed.definitions())
                    for number, (sql, _) in enumerate(queries):
                        session.run(
                            f"CREATE MATERIALIZED VIEW v{number} WITH (retention = '1 hour') AS {sql}"
                        )
                session.run(*statements_of(feed.events[cuts[run] : cuts[run + 1]]), "CHECKPOINT")
                for number, (_, changes) in enumerate(queries if run == len(THREADS) - 1 else []):
                    session.check_steps(f"v{number}", expected_lines(changes))
                    session.check_rows(f"SELECT * FROM v{number}", contents_after(changes))
            except (results.Mismatch, SqlError) as error:
                pytest.fail(";\n".join([f"-- WEIR_SEEDS={seed}", *script, f"-- {error}"]), pytrace=False)


KEYS = {
    "number": "(n % 500 / 4.0)::numeric(9, 3)",
    "duration": "n % 500 * INTERVAL '7 hours'",
    "bytes": "decode('0001' || lpad((n % 500)::text, 4, '0'), 'hex')",
    "list": "ARRAY[n % 500, NULL, 0]",
    "words": "ARRAY[(n % 500)::text, '']",
    "document": "('{\"a\": [' || n % 500 || '.50, \"b\"]}')::jsonb",
}
# The joins do not give out their keys, so those are kept only inside hash tables.
LARGE_VIEWS = [
    *(
        f"SELECT count(*), sum(x.n - y.n) FROM s [ROWS 600] x JOIN s [ROWS 700] y ON x.{key} = y.{key}"
        for key in KEYS
    ),
    *(
        f"SELECT sum(r) FROM (SELECT row_number() OVER (PARTITION BY {key} ORDER BY ts) AS r FROM s) q"
        for key in KEYS
    ),
    "SELECT count(*), count(y.n) FROM s [RANGE UNBOUNDED] x LEFT JOIN s [RANGE UNBOUNDED] y"
    " ON x.n = y.n - 3000",
    "SELECT count(*), count(y.n) FROM s x LEFT JOIN s y"
    " ON x.n * 2 = y.n AND y.ts BETWEEN x.ts AND x.ts + 9000",
    "SELECT count(*), sum(n) FROM s [RANGE 17000]",
    "SELECT count(*), sum(n) FROM s [PARTITION BY number ROWS 35]",
    "SELECT count(*) FROM (SELECT DISTINCT n % 17500 FROM s) q",
    "SELECT sum(t) FROM (SELECT sum(n) OVER (PARTITION BY number ORDER BY ts RANGE 17000 PRECEDING) AS t"
    " FROM s) q",
]


def test_state_of_several_parts_and_keys_of_every_layout_move_between_lanes(tmp_path):
    def insert(first, last):
        values = ", ".join(KEYS.values())
        return f"INSERT INTO s SELECT n, n, {values} FROM generate_series({first}, {last}) AS g(n)"

    with Server("--threads=1", data=tmp_path) as server, server.connect() as connection:
        connection.query(
            "CREATE STREAM s (n BIGINT, ts BIGINT, number NUMERIC, duration INTERVAL, bytes BYTEA,"
            " list BIGINT[], words TEXT[], document JSONB, WATERMARK FOR ts AS ts - 5)"
        )
        for number, sql in enumerate(LARGE_VIEWS):
            connection.query(f"CREATE MATERIALIZED VIEW v{number} AS SELECT * FROM ({sql}) AS v(a)")
        connection.query(insert(1, 18000))
    with Server("--threads=3", data=tmp_path) as server, server.connect() as connection:
        connection.query(insert(18001, 18500))
    with Server("--threads=2", data=tmp_path) as server, server.connect() as connection:
        connection.query(insert(18501, 19500))
        for number, sql in enumerate(LARGE_VIEWS):
            connection.query(f"CREATE MATERIALIZED VIEW fresh{number} AS SELECT * FROM ({sql}) AS v(a)")
            restored, fresh = (connection.query(f"SELECT * FROM {name}{number}") for name in ("v", "fresh"))
            assert restored == fresh != [], sql
