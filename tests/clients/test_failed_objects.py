"""One object's failure stays its own, also at a start, and what failed with it goes on once it is mended."""

import time

import pytest

from support.programs import Server
from support.wire import SqlError

TO_FILE = "WITH (connector = 'file', path = '{}.csv', format = 'csv', header = false)"


def ask(server, sql):
    with server.connect() as session:
        return session.query(sql)


def wait_for_lines(path, wanted):
    deadline = time.monotonic() + 60
    while len(lines := path.read_text().splitlines()) < len(wanted) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert lines == wanted


def test_a_variable_that_is_not_set_fails_only_its_stream(tmp_path, monkeypatch):
    (tmp_path / "rows.csv").write_text("x\n1\n2\n")
    monkeypatch.setenv("ROWS", "rows.csv")
    with Server("--file-root", str(tmp_path), data=tmp_path / "data") as server:
        for name in ("s", "spare"):
            ask(
                server,
                f"CREATE STREAM {name} (x INT) WITH (connector = 'file', path = env('ROWS'), format = 'csv')",
            )
        ask(server, "CREATE MATERIALIZED VIEW v AS SELECT sum(x) FROM s")

        monkeypatch.delenv("ROWS")
        server.restart()
        assert ask(server, "SELECT status FROM weir.connectors WHERE name = 's'") == [["failed"]]
        with pytest.raises(SqlError, match="ROWS"):
            ask(server, "SELECT * FROM s")
        assert ask(server, "SELECT * FROM v") == [["3"]]
        ask(server, "DROP STREAM spare; CHECKPOINT")

        monkeypatch.setenv("ROWS", "rows.csv")
        server.restart()
        assert ask(server, "SELECT sum(x) FROM s UNION ALL SELECT * FROM v") == [["3"], ["3"]]


@pytest.mark.parametrize("restarts", [False, True])
def test_sinks_of_a_failed_view_get_each_row_once_when_it_is_replaced(tmp_path, restarts):
    firsts = "ISTREAM(SELECT x FROM (SELECT DISTINCT x FROM s) d WHERE x % 20000 = 0 LIMIT 100)"
    counts = "SELECT count(DISTINCT x) AS n FROM s"
    with Server("--file-root", str(tmp_path), data=tmp_path / "data") as server:
        ask(
            server,
            f"""CREATE STREAM s (x BIGINT); CREATE STREAM firsts AS {firsts};
            CREATE MATERIALIZED VIEW counts AS {counts};
            CREATE SINK appended {TO_FILE.format("appended")} AS SELECT x FROM firsts;
            CREATE SINK changes {TO_FILE.format("changes")} AS SELECT n > 30000 AS is_many FROM counts;
            INSERT INTO s VALUES (0)""",
        )
        wait_for_lines(tmp_path / "appended.csv", ["0"])
        for view in ("STREAM firsts", "MATERIALIZED VIEW counts"):
            ask(server, f"ALTER {view} SET (memory_limit = '1 KiB')")
        ask(server, "INSERT INTO s SELECT * FROM generate_series(1, 50000)")
        assert ask(server, "SET wait_for_queries = on; SELECT DISTINCT status FROM weir.queries") == [
            ["failed"]
        ]

        if restarts:
            server.restart()
        ask(server, "CREATE OR REPLACE STREAM firsts AS SELECT x FROM s WHERE x % 20000 = 0")
        ask(server, f"CREATE OR REPLACE MATERIALIZED VIEW counts AS {counts}")
        if restarts:
            server.restart()
        ask(server, "INSERT INTO s VALUES (60000)")
        wait_for_lines(tmp_path / "appended.csv", ["0", "20000", "40000", "60000"])
        wait_for_lines(tmp_path / "changes.csv", ["1,f", "-1,f", "1,t"])


def test_a_sink_that_is_rolled_back_has_sent_nothing(tmp_path):
    with Server("--file-root", str(tmp_path)) as server, server.connect() as session:
        create = f"CREATE SINK k {TO_FILE.format('k')} AS TABLE s"
        session.query("CREATE STREAM s (x INT); INSERT INTO s VALUES (1)")
        session.query(f"BEGIN; {create}; ROLLBACK")
        assert not (tmp_path / "k.csv").exists() or (tmp_path / "k.csv").read_text() == ""
        session.query(f"BEGIN; {create}; INSERT INTO s VALUES (2); COMMIT")
        wait_for_lines(tmp_path / "k.csv", ["1", "2"])
