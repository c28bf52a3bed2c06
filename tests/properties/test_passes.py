"""No answer depends on the optimiser's passes, and neither does what a data folder holds."""

from contextlib import ExitStack
from random import Random

import pytest

from properties.feed import random_feed, statements_of
from properties.laws import check_seed, seeds
from properties.many_views import GENERATORS, definitions_of, random_queries, run, steps_of_views
from support.programs import Server

OTHER_PASSES = ["none", "prune_columns,push_filters"]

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


@pytest.mark.parametrize("passes", OTHER_PASSES)
@pytest.mark.parametrize("seed", seeds(1))
def test_a_folder_opened_with_other_passes_goes_on_with_the_same_steps(tmp_path, passes, seed):
    random = Random(f"{seed}{passes}")
    feed = random_feed(random, ["a", "b"], ["t", "u"])
    queries = WRITTEN_QUERIES + random_queries(random)
    half = len(feed.events) // 2
    first = [*feed.definitions(), *definitions_of(queries), *statements_of(feed.events[: half - 3])]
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
