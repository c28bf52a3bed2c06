"""Folders that Weir 0.1 wrote, with queries whose plans have changed since. They must never be made again."""

import shutil

import pytest

from support.programs import ROOT, Server, run_shell

STORED = ROOT / "tests/stored"


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(STORED / "format-1-rules", tmp_path / "data")


@pytest.mark.parametrize("saves_again", [False, True])
def test_stored_queries_go_on_from_their_state(data, saves_again):
    with Server("--threads=2", data=data) as server:
        if saves_again:
            assert run_shell(server.url, "-c", "CHECKPOINT").returncode == 0
            server.restart()
        result = run_shell(server.url, "--format", "csv", "-f", str(STORED / "check_rules.sql"))
    assert result.stdout == (STORED / "check_rules.csv").read_text(), result.stderr
    assert (data / "format").read_text() == "Weir data, format 2\n"


def test_the_log_names_each_query_that_keeps_older_rules_until_it_is_replaced(data):
    replace = "CREATE OR REPLACE MATERIALIZED VIEW top AS SELECT * FROM newest LIMIT 1"
    with Server(data=data) as server:
        with server.connect() as connection:
            views = connection.query("SELECT name FROM weir.queries")
            assert [name for (name,) in views if f'"{name}" keeps the rules' not in server.log()] == []
            assert connection.query("SELECT * FROM top") == [["1"]]
            connection.query(replace)
        server.restart()
        with server.connect() as connection:
            assert connection.query("SELECT * FROM top") == [["5"]]
        assert server.log().count('"top" keeps the rules') == 1


def test_a_new_query_reads_a_stored_one_by_todays_rules(data):
    with Server(data=data) as server, server.connect() as connection:
        connection.query(
            "CREATE MATERIALIZED VIEW nines AS SELECT j = '9' AS nine, count(*) FROM json_groups GROUP BY j"
        )
        connection.query("DELETE FROM t WHERE id IN (1, 3, 4)")
        assert connection.query("SELECT * FROM nines") == [["t", "1"]]
