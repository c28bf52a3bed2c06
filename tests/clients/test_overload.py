"""A view that may shed load, beside one that may not, and plans as input from a client."""

import json
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from support.programs import Server
from support.wire import SqlError

# Slow enough, at over ten microseconds for a row, that no machine keeps up with the INSERTs below.
SLOW = "SELECT count(*) AS n, sum(length(regexp_replace(repeat(x::TEXT, 40), '[0-4]', '', 'g'))) FROM s"
BURSTS, BURST_ROWS = 40, 5000


def state_of(connection, name):
    connection.query("SET wait_for_queries = on")
    status, shed_rows = connection.query(f"SELECT status, shed_rows FROM weir.queries WHERE name = '{name}'")[
        0
    ]
    return status, int(shed_rows)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def flood(connection):
    for burst in range(BURSTS):
        connection.query(
            f"INSERT INTO s SELECT {burst * BURST_ROWS} + n FROM generate_series(1, {BURST_ROWS}) g(n)"
        )


@pytest.mark.parametrize("checkpoints", [False, True])
def test_a_view_that_is_behind_samples_and_a_replay_gives_the_same_answer(tmp_path, checkpoints):
    with Server(data=tmp_path) as server:
        with server.connect() as connection:
            connection.query("CREATE STREAM s (x BIGINT)")
            connection.query("CREATE MATERIALIZED VIEW exact AS SELECT count(*) FROM s")
            connection.query(f"CREATE MATERIALIZED VIEW slow AS {SLOW}")
            connection.query("ALTER MATERIALIZED VIEW slow SET (overload = 'shed')")
            # In one statement they all come at once, whoever gets the threads.
            at_once = f"INSERT INTO s SELECT n FROM generate_series(1, {BURSTS * BURST_ROWS}) g(n)"
            connection.query(at_once)
            assert state_of(connection, "slow")[0] == "degraded"
            if checkpoints:
                connection.query("CHECKPOINT")
            connection.query(at_once)
            answer = connection.query("SELECT * FROM slow")
            shed_rows = state_of(connection, "slow")[1]
            assert shed_rows > 0
            assert int(answer[0][0]) + shed_rows == 2 * BURSTS * BURST_ROWS
            assert connection.query("SELECT * FROM exact") == [[str(2 * BURSTS * BURST_ROWS)]]
            assert state_of(connection, "exact") == ("running", 0)
        server.restart()
        with server.connect() as connection:
            assert connection.query("SELECT * FROM slow") == answer
            wait_for(lambda: state_of(connection, "slow") == ("running", shed_rows))
            connection.query("INSERT INTO s SELECT n FROM generate_series(1, 100) g(n)")
            assert connection.query("SELECT n FROM slow") == [[str(int(answer[0][0]) + 100)]]


def test_a_replay_gives_up_the_same_rows_of_a_window(tmp_path):
    with Server(data=tmp_path) as server:
        with server.connect() as connection:
            connection.query("CREATE STREAM s (x BIGINT)")
            connection.query(
                "CREATE MATERIALIZED VIEW v WITH (overload = 'shed', memory_limit = '512 KiB') AS"
                " SELECT count(*), min(x), sum(x) FROM s [RANGE 1 DAY]"
            )
            flood(connection)
            answer, state = connection.query("SELECT * FROM v"), state_of(connection, "v")
            assert state == ("degraded", BURSTS * BURST_ROWS - int(answer[0][0]))
        server.restart()
        with server.connect() as connection:
            assert (connection.query("SELECT * FROM v"), state_of(connection, "v")) == (answer, state)


def test_a_view_of_higher_priority_gets_more_of_a_busy_thread():
    with Server("--threads=1") as server, server.connect() as connection:
        connection.query("CREATE STREAM s (x BIGINT)")
        # With equal turns, the one that has less to do would be first.
        for name, priority, most in [("low", 0, 50), ("high", 9, 100)]:
            connection.query(
                f"CREATE MATERIALIZED VIEW {name} WITH (priority = {priority}) AS {SLOW} WHERE x <= {most}"
            )
            connection.query(f"ALTER MATERIALIZED VIEW {name} PAUSE")
        for _ in range(400):
            connection.query("INSERT INTO s SELECT n FROM generate_series(1, 100) g(n)")
        connection.query("ALTER MATERIALIZED VIEW low RESUME; ALTER MATERIALIZED VIEW high RESUME")

        def read(name):
            with server.connect() as reader:
                reader.query(f"SELECT * FROM {name}")
            return name

        with ThreadPoolExecutor() as pool:
            reads = as_completed([pool.submit(read, name) for name in ("low", "high")])
            assert [done.result() for done in reads] == ["high", "low"]


def test_a_plan_needs_the_privileges_that_its_query_would(server, raw):
    raw.query("CREATE STREAM secret (x INT); CREATE ROLE guest LOGIN")
    plan = raw.query("EXPLAIN (FORMAT json) SELECT count(*) FROM secret")[0][0]
    with server.connect(user="guest") as guest:
        with pytest.raises(SqlError, match="42501"):
            guest.query(f"CREATE MATERIALIZED VIEW v AS PLAN '{plan}'")
        with pytest.raises(SqlError, match="42501"):
            guest.query("EXPLAIN (FORMAT json) SELECT count(*) FROM secret")


def test_a_plan_that_would_grow_without_end_is_refused(raw):
    doubling = [{"id": n, "op": "union", "all": True, "left": n - 1, "right": n - 1} for n in range(1, 23)]
    deep = [{"id": n, "op": "subquery", "input": n - 1} for n in range(1, 20_000)]
    for nodes in (doubling, deep):
        plan = {"output": len(nodes), "nodes": [{"id": 0, "op": "values", "rows": [[1]]}, *nodes]}
        with pytest.raises(SqlError, match="54001"):
            raw.query(f"CREATE MATERIALIZED VIEW v AS PLAN '{json.dumps(plan)}'")


def test_names_in_a_drawing_stay_text(raw):
    raw.query('CREATE STREAM "a""]; b\\" (x INT)')
    (drawing,) = raw.query('EXPLAIN (FORMAT dot) SELECT sum(x) FROM "a""]; b\\" [ROWS 3]')[0]
    assert drawing.startswith("digraph plan {") and " -> " in drawing
    assert all(
        line.replace("\\\\", "").replace('\\"', "").count('"') % 2 == 0 for line in drawing.split("\n")
    )


def test_a_view_that_sheds_does_not_slow_a_source_on_its_own_thread():
    with Server("--threads=1") as server, server.connect() as connection:
        connection.query(
            "CREATE STREAM s (x BIGINT) WITH (connector = 'datagen', rows_per_second ="
            " 500000, retention = '0')"
        )
        connection.query(f"CREATE MATERIALIZED VIEW slow WITH (overload = 'shed') AS {SLOW}")
        wait_for(lambda: state_of(connection, "slow")[1] > 0)
