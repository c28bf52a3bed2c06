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
