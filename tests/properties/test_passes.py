"""No answer depends on the optimiser's passes, and neither does what a data folder holds."""

from contextlib import ExitStack
from functools import partial
from random import Random

import pytest

from properties.event_time_queries import EventTimeQueries
from properties.feed import random_feed, statements_of
from properties.laws import check_seed, line_of, names_in, seeds
from properties.model import Source
from properties.pattern_queries import PatternQueries
from properties.queries import Queries
from support import results
from support.programs import Server

OTHER_PASSES = ["none", "prune_columns,push_filters"]

GENERATORS = [
    Queries,
    *(partial(EventTimeQueries, family) for family in EventTimeQueries.FAMILIES),
    Queries,
    *(partial(PatternQueries, family) for family in PatternQueries.FAMILIES),
]

# The passes change what each of these keeps.
WRITTEN_QUERIES = [
    "SELECT k, sum(x) AS total FROM a [RANGE 9] WHERE y > 0 GROUP BY k",
    "SELECT k, max(x) AS most FROM a GROUP BY k HAVING k <> 'a'",
    "SELECT a.k, b.x FROM a, b WHERE a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + 5 AND a.y > 0",
    "SELECT k, x FROM a QUALIFY row_number() OVER (PARTITION BY k ORDER BY x, ts) <= 2",
    "WITH w AS (SELECT k, x, y FROM a [ROWS 5]) SELECT l.x, r.y FROM w l JOIN w r USING (k) WHERE l.y > 0",
    "SELECT k, count(*) AS n, window_end FROM b [RANGE 6 SLIDE 2] WHERE x > 0 GROUP BY k",
    "SELECT k FROM (SELECT k, x, 1 / 0 AS unused FROM a [RANGE 7]) w WHERE x IN (SELECT x FROM b [ROWS 3])",
]


@pytest.fixture(scope="module")
def connections():
    with ExitStack() as stack:
        flags = [f"--set=optimiser_passes={passes}" for passes in OTHER_PASSES]
        servers = {flag: stack.enter_context(Server(flag)) for flag in flags}
        yield {flag: stack.enter_context(server.connect()) for flag, server in servers.items()}


@pytest.mark.parametrize("seed", seeds(30))
def test_queries_make_the_models_steps_with_passes_off_or_reordered(connections, seed):
    check_seed(connections, GENERATORS[seed % len(GENERATORS)], seed, salt="passes")


def random_queries(random):
    """Each reads a stream, so that its steps' times do not come from the server's clock."""
    queries = [generator(random).query() for generator in GENERATORS * 4]
    return [query.sql for query in queries if names_in(query, Source)]


def run(server, *statements):
    with server.connect() as connection:
        return [connection.query(sql) for sql in statements]


def steps_of_views(server, count):
    subscriptions = run(server, *(f"SUBSCRIBE v{n} FROM START UNTIL NOW" for n in range(count)))
    return [[line_of(*step) for step in results.steps_of(rows)] for rows in subscriptions]


@pytest.mark.parametrize("passes", OTHER_PASSES)
@pytest.mark.parametrize("seed", seeds(1))
def test_a_folder_opened_with_other_passes_goes_on_with_the_same_steps(tmp_path, passes, seed):
    random = Random(f"{seed}{passes}")
    feed = random_feed(random, ["a", "b"], ["t", "u"])
    queries = WRITTEN_QUERIES + random_queries(random)
    views = [
        f"CREATE MATERIALIZED VIEW v{n} WITH (retention = '1 hour') AS {q}" for n, q in enumerate(queries)
    ]
    half = len(feed.events) // 2
    first = [*feed.definitions(), *views, *statements_of(feed.events[: half - 3])]
    logged = list(statements_of(feed.events[half - 3 : half]))
    later = list(statements_of(feed.events[half:]))
    explain = [f"EXPLAIN v{n}" for n in range(len(queries))]

    with Server() as server:
        run(server, *first, *logged, *later)
        expected = steps_of_views(server, len(queries))
        plans = run(server, *explain)
    assert sum(map(bool, expected)) > len(queries) / 4

    server = Server(data=tmp_path / "data")
    run(server, *first, "CHECKPOINT", *logged)
    server.kill()
    with Server(f"--set=optimiser_passes={passes}", data=tmp_path / "data") as server:
        run(server, *later)
        for query, want, got in zip(queries, expected, steps_of_views(server, len(queries)), strict=True):
            assert got == want, query
        assert run(server, *explain) == plans
        # The same text would be planned otherwise here.
        run(server, *(f"CREATE MATERIALIZED VIEW w{n} AS {q}" for n, q in enumerate(WRITTEN_QUERIES)))
        fresh = run(server, *(f"EXPLAIN w{n}" for n in range(len(WRITTEN_QUERIES))))
        assert fresh != plans[: len(fresh)]
