"""A stored query keeps the rules of its time zones, whatever becomes of the machine's tz database."""

import shutil
from pathlib import Path

import pytest

from support.programs import Server
from support.wire import SqlError

INSTALLED = Path("/usr/share/zoneinfo")

LOCAL_DAYS = {
    "of_session": "at::date",
    "at_zone": "(at AT TIME ZONE 'europe/berlin')::date",
    "truncated": "(date_trunc('day', at, 'Europe/Berlin') AT TIME ZONE INTERVAL '2 hours')::date",
    "of_row": "(at AT TIME ZONE zone)::date",
}


def ask(server, *statements):
    with server.connect() as connection:
        return [connection.query(sql) for sql in statements][-1]


def change_rules(berlin):
    shutil.copy(INSTALLED / "Asia/Tokyo", berlin)


@pytest.mark.parametrize("checkpoint", [[], ["CHECKPOINT"]], ids=["log", "checkpoint"])
@pytest.mark.parametrize("spoil", [change_rules, Path.unlink])
def test_queries_keep_the_rules_that_they_began_with(tmp_path, spoil, checkpoint):
    berlin = tmp_path / "zones/Europe/Berlin"
    berlin.parent.mkdir(parents=True)
    shutil.copy(INSTALLED / "Europe/Berlin", berlin)
    options = {"launcher": ["env", f"TZDIR={tmp_path / 'zones'}"], "data": tmp_path / "data"}
    # At 20:00 UTC it is still that day in Berlin, and the next one in Tokyo.
    evening = "'2024-06-01 20:00+00'"
    views = {
        name: f"CREATE MATERIALIZED VIEW {name} AS SELECT {day} AS day, count(*) FROM t GROUP BY 1"
        for name, day in LOCAL_DAYS.items()
    }
    server = Server(**options)
    ask(
        server,
        "CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMPTZ, zone TEXT)",
        "CREATE STREAM s (at TIMESTAMPTZ, WATERMARK FOR at AS at)",
        "CREATE MATERIALIZED VIEW days AS "
        "SELECT window_end, count(*) FROM s [TUMBLE 1 DAY TIME ZONE 'Europe/Berlin']",
        *(sql for name, sql in views.items() if name != "of_session"),
        "SET TIME ZONE 'Europe/Berlin'",
        views["of_session"],
        f"INSERT INTO t SELECT n, {evening}, 'Europe/Berlin' FROM generate_series(1, 3) g(n)",
        f"INSERT INTO s VALUES ({evening})",
        *checkpoint,
    )
    server.kill()
    spoil(berlin)

    with Server(**options) as server:
        ask(
            server,
            "DELETE FROM t WHERE id < 3",
            f"INSERT INTO t VALUES (4, {evening}, 'Europe/Berlin')",
            f"INSERT INTO s VALUES ({evening}), ('2024-06-05 00:00+00')",
        )
        for name in views:
            assert ask(server, f"SELECT * FROM {name}") == [["2024-06-01", "2"]], name
        assert ask(server, "SELECT * FROM days") == [["2024-06-01 22:00:00+00", "2"]]

        new_query = f"SELECT DISTINCT {LOCAL_DAYS['at_zone']} FROM t"
        if berlin.exists():
            assert ask(server, new_query) == [["2024-06-02"]]
        else:
            with pytest.raises(SqlError, match="not recognized"):
                ask(server, new_query)
