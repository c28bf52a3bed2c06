"""Random queries that begin on Weir 0.1 and finish on this build, with no history to rebuild them from.

WEIR_RELEASED names the folder that has the weir-server of that release.
"""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import pytest

from properties.event_time_queries import EventTimeQueries
from properties.feed import random_feed, statements_of
from properties.laws import Scenario, Session, drop_objects, expected_lines, names_in, seeds
from properties.model import Source, Table, TooLarge, contents_after
from properties.pattern_queries import PatternQueries
from properties.queries import Queries
from support import results
from support.programs import Server
from support.wire import SqlError

RELEASED = Path(os.environ.get("WEIR_RELEASED", ""))
FAMILIES = {
    **{f"sliding_{number}": Queries for number in range(6)},
    **{family: partial(EventTimeQueries, family) for family in EventTimeQueries.FAMILIES},
    **{f"pattern_{family}": partial(PatternQueries, family) for family in PatternQueries.FAMILIES},
}

pytestmark = pytest.mark.skipif("WEIR_RELEASED" not in os.environ, reason="WEIR_RELEASED is not set")


@pytest.fixture(scope="module")
def released():
    with Server(programs=RELEASED) as server, server.connect() as connection:
        yield connection


def definitions(scenario):
    yield from scenario.feed.definitions()
    yield from (f"ALTER STREAM {name} SET (retention = '0')" for name in scenario.feed.delays)
    yield f"CREATE MATERIALIZED VIEW live WITH (retention = '1 hour') AS {scenario.query.sql}"


def follows_the_model(connection, scenario, changes):
    drop_objects(connection)
    session = Session(connection, "")
    try:
        session.run(*definitions(scenario), *statements_of(scenario.feed.events))
        session.check_steps("live", expected_lines(changes))
    except (results.Mismatch, SqlError):
        return False
    return True


def random_scenario(random, make_queries, released):
    """One that has steps, and that no fix since the release has given other steps."""
    while True:
        query = make_queries(random).query()
        feed = random_feed(random, names_in(query, Source), names_in(query, Table))
        scenario = Scenario(query, feed, random.uniform(0.2, 0.8))
        with suppress(TooLarge):
            changes = scenario.changes(0)
            if len(changes) > 1 and follows_the_model(released, scenario, changes):
                return scenario, changes


@pytest.mark.parametrize("seed", seeds(4))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_query_that_the_release_began_makes_the_models_steps(released, tmp_path, family, seed):
    random = Random(f"{seed}{family}")
    scenario, changes = random_scenario(random, FAMILIES[family], released)
    events = scenario.feed.events
    saved = int(len(events) * scenario.join_at)
    stopped = saved + random.choice([0, random.randrange(len(events) - saved)])
    before, after = (f"--threads={random.randint(1, 3)}" for _ in range(2))

    with Server(before, data=tmp_path, programs=RELEASED) as server:
        with server.connect() as connection:
            session = Session(connection, f"{before}, and after the upgrade {after}")
            session.run(*definitions(scenario), *statements_of(events[:saved]), "CHECKPOINT")
            session.run(*statements_of(events[saved:stopped]))
        server.crash()
    session.script.append("-- the upgrade")
    with Server(after, data=tmp_path) as server, server.connect() as session.connection:
        try:
            session.run(*statements_of(events[stopped:]))
            session.check_steps("live", expected_lines(changes))
            session.check_rows("SELECT * FROM live", contents_after(changes))
        except (results.Mismatch, SqlError, OSError) as error:
            pytest.fail(f"-- WEIR_SEEDS={seed}\n{session.report(error)}", pytrace=False)
