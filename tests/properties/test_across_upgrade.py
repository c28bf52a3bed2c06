"""Random queries that begin on Weir 0.1 and finish on this build, with no history to rebuild them from.

WEIR_RELEASED names the folder that has the weir-server of that release.
"""

import os
import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random
from threading import Thread

import pytest

from properties.event_time_queries import EventTimeQueries
from properties.feed import random_feed, statements_of
from properties.laws import Scenario, Session, drop_objects, expected_lines, names_in, seeds
from properties.model import Source, Table, TooLarge, contents_after
from properties.pattern_queries import PatternQueries
from properties.queries import Queries
from support import results
from support.programs import BIN, TIMEOUT_S, Server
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


def upgraded_and_not(data, queries):
    """What the queries give on this build, and on the release, which starts on a copy of the folder."""
    answers = []
    for programs, folder in ((RELEASED, shutil.copytree(data, data.with_name("copy"))), (BIN, data)):
        with Server(data=folder, programs=programs) as server, server.connect() as connection:
            answers.append([sorted(connection.query(sql), key=str) for sql in queries(connection)])
    return answers


def test_a_large_state_and_input_that_waits_in_several_shapes(tmp_path):
    rows = "INSERT INTO s (k, x) SELECT n, n % 7 FROM generate_series(1, 60000) AS g (n)"
    with Server("--threads=2", data=tmp_path / "data", programs=RELEASED) as server:
        with server.connect() as connection, server.connect() as other:
            Session(connection, "").run(
                "CREATE STREAM s (k INT, x INT) WITH (retention = '0')",
                "CREATE MATERIALIZED VIEW large AS SELECT k, sum(x) FROM s GROUP BY k",
                "CREATE MATERIALIZED VIEW whole AS SELECT count(*), sum(x) FROM s",
                "CREATE MATERIALIZED VIEW filtered AS SELECT count(*), max(k) FROM s WHERE x = 3",
                *(rows, "PAUSE whole", "PAUSE filtered", "INSERT INTO s VALUES (1, 3)", rows, rows),
            )
            other.query("BEGIN; INSERT INTO s VALUES (2, 3)")
            connection.query("ALTER STREAM s ADD COLUMN y TEXT; CHECKPOINT")
            other.query("COMMIT")
        server.restart()
        with server.connect() as connection:
            Session(connection, "").run(rows, rows, "INSERT INTO s VALUES (3, 3, 'y')")
    queries = ["RESUME whole", "RESUME filtered", "SELECT * FROM whole, filtered"]
    queries += ["INSERT INTO s VALUES (5, 100)", "SELECT count(*), sum(sum), max(sum) FROM large"]
    expected, actual = upgraded_and_not(tmp_path / "data", lambda _: queries)
    assert actual == expected


def test_a_correction_that_a_sink_would_skip_needs_a_clean_stop(tmp_path):
    def await_line(line):
        deadline = time.monotonic() + TIMEOUT_S
        while line not in (tmp_path / "out.csv").read_text().split():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    flags, data = ("--file-root", str(tmp_path)), tmp_path / "data"
    with Server(*flags, data=data, programs=RELEASED) as server:
        with server.connect() as connection:
            Session(connection, "").run(
                "CREATE TABLE t (id INT, j JSONB); INSERT INTO t VALUES (1, '9')",
                "CREATE MATERIALIZED VIEW large AS SELECT id FROM t WHERE j > '50'",
                "CREATE SINK k WITH (connector = 'file', path = 'out.csv') AS SELECT * FROM large",
                *("CHECKPOINT", "INSERT INTO t VALUES (2, '60')"),
            )
            await_line("1,2")
            # The next step leaves only after the delivery of the last has been logged.
            connection.query("INSERT INTO t VALUES (3, '70')")
            await_line("1,3")
            connection.query("INSERT INTO t VALUES (4, '1')")
        server.crash()
    with pytest.raises(ConnectionError, match='a fix changes the rows of sink "k"'):
        Server(*flags, data=data)
    with Server(*flags, data=data, programs=RELEASED):
        pass
    with Server(*flags, data=data):
        await_line("-1,1")


def keep_busy(connection, random):
    choices = [
        "INSERT INTO s (x) SELECT n FROM generate_series(1, {n}) AS g (n)",
        "INSERT INTO t (k, x) VALUES ({v}, {n}) ON CONFLICT (k) DO UPDATE SET x = excluded.x",
        "CREATE OR REPLACE MATERIALIZED VIEW v{v} AS SELECT count(*) + {n} AS n FROM s",
        "CREATE OR REPLACE MATERIALIZED VIEW v{v} AS SELECT sum(x) + {n} AS n FROM t",
        "CREATE OR REPLACE MATERIALIZED VIEW v{v} AS SELECT * FROM t",
        "CREATE MATERIALIZED VIEW reader{v} AS SELECT * FROM v{v}",
        "GRANT SELECT ON v{v} TO public",
        "ALTER TABLE t ADD COLUMN c{n} INT",
        "ALTER STREAM s ADD COLUMN c{n} INT",
        "DROP MATERIALIZED VIEW v{v} CASCADE",
    ]
    with suppress(OSError):
        while True:
            sql = "CHECKPOINT" if random.random() < 0.01 else random.choice(choices)
            with suppress(SqlError):
                connection.query(sql.format(v=random.randrange(3), n=random.randrange(1, 40)))


@pytest.mark.parametrize("seed", seeds(4))
def test_a_release_that_is_killed_amid_definitions_leaves_what_it_would_recover(tmp_path, seed):
    with Server("--threads=2", data=tmp_path / "data", programs=RELEASED) as server:
        with server.connect() as connection:
            connection.query("CREATE STREAM s (x INT); CREATE TABLE t (k INT PRIMARY KEY, x INT)")
        clients = [Thread(target=keep_busy, args=(server.connect(), Random(4 * seed + n))) for n in range(4)]
        for client in clients:
            client.start()
        time.sleep(Random(seed).uniform(0.05, 0.3))
        server.crash()
        for client in clients:
            client.join()

    def queries(connection):
        yield from (
            "INSERT INTO s (x) VALUES (1)",
            "DELETE FROM t WHERE k = 0",
            "SELECT * FROM weir.grants WHERE object LIKE 'v_'",
        )
        names = [
            "s",
            "t",
            *(name for (name,) in connection.query("SELECT name FROM weir.queries ORDER BY 1")),
        ]
        yield from (f"SELECT * FROM {name}" for name in names)

    expected, actual = upgraded_and_not(tmp_path / "data", queries)
    assert actual == expected
