"""Rows whose time is ahead of the task's clock."""

from datetime import UTC, datetime, timedelta

import pytest

from support.libweir import LATE_ROWS, NOW, Plan, Team

STREAM = "CREATE STREAM s (k INT, ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH (header = false);"
COUNTS = ["SELECT count(*) FROM s [TUMBLE 1 MINUTE]", "SELECT count(*) FROM s [TUMBLE 1 MINUTE] GROUP BY k"]
AHEAD_S = 9 * 3600


def rows_at(*seconds):
    now = datetime.fromtimestamp(NOW // 1_000_000, UTC)
    return "".join(f"1,{now + timedelta(seconds=s):%F %T}\n" for s in seconds).encode()


@pytest.mark.parametrize("query", COUNTS)
def test_one_wild_time_makes_no_row_late_and_is_kept(query):
    team = Team(Plan(STREAM + query), 2)
    team.push("s", rows_at(AHEAD_S, -30, AHEAD_S))
    team.push("s", rows_at(-20, -10))
    team.end()
    assert team.counter(LATE_ROWS) == 0
    assert sorted(team.result.split()) == [b"2", b"3"]


@pytest.mark.parametrize("query", COUNTS)
def test_a_stream_that_is_all_ahead_moves_on(query):
    team = Team(Plan(STREAM + query), 2)
    team.push("s", rows_at(*range(AHEAD_S, AHEAD_S + 150)))
    team.drain()
    assert team.result.split() == [b"60", b"60"]
