"""Deep graphs of views, views that lag, writers that collide, and a disk that is full."""

import os
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.programs import Server
from support.wire import SqlError, frame

SYNC = frame(b"S")


def execute_without_sync(connection, sql):
    """Sends a statement by the extended protocol, and leaves its transaction open."""
    parse = frame(b"P", b"\0" + sql.encode() + b"\0\0\0")
    connection.socket.sendall(parse + frame(b"B", b"\0" * 8) + frame(b"E", b"\0" * 5) + frame(b"H"))


def sync(connection):
    connection.socket.sendall(SYNC)
    return connection.result()


def test_views_that_each_read_the_two_before_cost_no_more_than_their_number(tmp_path):
    with Server(data=tmp_path) as server:
        with server.connect() as client:
            client.query("CREATE STREAM s (k INT, x INT)")
            for name in ("v0", "v1"):
                client.query(f"CREATE MATERIALIZED VIEW {name} AS SELECT k, max(x) AS x FROM s GROUP BY k")
            for n in range(2, 45):
                query = f"SELECT k, greatest(a.x, b.x) + 1 AS x FROM v{n - 1} a JOIN v{n - 2} b USING (k)"
                client.query(f"CREATE MATERIALIZED VIEW v{n} AS {query}")
            client.query("CREATE SINK k WITH (connector = 'blackhole', overload = 'shed') AS TABLE v44")
            client.query("INSERT INTO s VALUES (1, 0)")
            assert client.query("SELECT x FROM v44") == [["43"]]
            client.query("PAUSE v0; INSERT INTO s VALUES (1, 10); CHECKPOINT; RESUME v0")
        server.restart()
        with server.connect() as client:
            assert client.query("SELECT x FROM v44") == [["53"]]
            assert client.query("SELECT count(waiting_for) FROM weir.queries") == [["0"]]
            client.query("DROP STREAM s CASCADE")


@pytest.mark.parametrize("threads", [1, 2])
def test_system_tables_and_metrics_answer_while_a_view_lags(threads):
    endless = "SELECT count(*) FROM s, generate_series(1, s.n) g"
    with Server(f"--threads={threads}") as server, server.connect() as client:
        client.query(f"CREATE STREAM s (n BIGINT); CREATE MATERIALIZED VIEW slow AS {endless}")
        client.query("CREATE MATERIALIZED VIEW after AS TABLE slow")
        client.query("INSERT INTO s VALUES (1000000000000000)")
        assert client.query("SELECT status, rows_in FROM weir.queries WHERE name = 'slow'") == [
            ["running", "1"]
        ]
        assert client.query("TABLE weir.rejected") == []
        assert client.query("EXPLAIN ANALYZE slow")
        with urllib.request.urlopen(f"http://127.0.0.1:{server.http_port}/metrics", timeout=60) as answer:
            metrics = answer.read().decode()
        assert 'weir_query_error_rows_total{query="slow"} 0' in metrics
        assert 'weir_stream_error_rows_total{stream="s"} 0' in metrics
        with pytest.raises(SqlError, match="57014"):
            client.query("SET wait_for_queries = on; SET statement_timeout = 400; TABLE weir.queries")
        client.query("DROP STREAM s CASCADE")


def test_autocommit_updates_of_one_row_never_fail(server, raw):
    raw.query("CREATE TABLE t (k INT PRIMARY KEY, n INT)")
    upsert = "INSERT INTO t VALUES (1, 1) ON CONFLICT (k) DO UPDATE SET n = t.n + 1"

    def count(_):
        with server.connect() as client:
            for sql in [upsert, "UPDATE t SET n = n + 1"] * 25:
                execute_without_sync(client, sql)
                client.receive_until(b"C")
                sync(client)
                client.query(sql)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(4)))
    assert raw.query("SELECT n FROM t") == [["400"]]


def test_a_block_gives_way_to_an_autocommit_update_and_other_rows_are_not_held_up(server, raw):
    raw.query("CREATE TABLE t (k INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0)")
    with server.connect() as first:
        execute_without_sync(first, "UPDATE t SET n = n + 1 WHERE k = 1")
        first.receive_until(b"C")
        raw.query("UPDATE t SET n = 7 WHERE k = 2")
        with pytest.raises(SqlError, match="40001"):
            raw.query("BEGIN; UPDATE t SET n = 100 WHERE k = 1; COMMIT")
        with pytest.raises(SqlError, match="55P03"):
            raw.query("SET lock_timeout = 10; TRUNCATE t")
        sync(first)
    assert raw.query("SELECT n FROM t ORDER BY k") == [["1"], ["7"]]


def test_of_two_pipelines_that_wait_for_each_other_one_fails(server, raw):
    raw.query("CREATE TABLE t (k INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0)")
    with server.connect() as first, server.connect() as second:
        for client, key in ((first, 1), (second, 2)):
            execute_without_sync(client, f"UPDATE t SET n = n + 1 WHERE k = {key}")
            client.receive_until(b"C")
        for client, key in ((first, 2), (second, 1)):
            execute_without_sync(client, f"UPDATE t SET n = n + 1 WHERE k = {key}")
            client.socket.sendall(SYNC)
        errors = [
            body for client in (first, second) for kind, body in client.receive_until(b"Z") if kind == b"E"
        ]
    assert [SqlError(body).code for body in errors] == ["40001"]
    assert raw.query("SELECT n FROM t") == [["1"], ["1"]]


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 64 MiB, which is mounted for one process and reached through that."""
    mount = f"mount -t tmpfs -o size=64m none {tmp_path} && echo mounted && exec cat"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not mount a tmpfs")
        yield Path(f"/proc/{holder.pid}/root{tmp_path}")


def fill(path):
    with path.open("ab", buffering=0) as filler, pytest.raises(OSError, match="No space"):
        while True:
            filler.write(bytes(1 << 20))
    assert os.statvfs(path).f_bavail == 0


def test_on_a_disk_that_another_program_has_filled_only_writes_fail(small_disk):
    with Server("--set=min_free_disk=20 MiB", data=small_disk / "data") as server:
        with server.connect() as client:
            client.query("CREATE STREAM s (x INT); CREATE STREAM spare (x INT); CREATE TABLE t (word TEXT)")
            client.query("CREATE MATERIALIZED VIEW recent AS SELECT count(*) FROM s [RANGE 1 HOUR]")
            client.query("CREATE MATERIALIZED VIEW words AS SELECT count(*) FROM t")
            client.query("INSERT INTO t SELECT repeat('w', 100000) || n FROM generate_series(1, 100) g(n)")
            client.query("INSERT INTO s VALUES (1)")
            fill(small_disk / "filler")
            for write in ("INSERT INTO s VALUES (2)", "UPDATE t SET word = 'x'", "CHECKPOINT"):
                with pytest.raises(SqlError, match="53100"):
                    client.query(write)
            assert client.query("SELECT count(*) FROM s [RANGE 1 HOUR]") == [["1"]]
            client.query("DROP STREAM spare")
            client.query("TRUNCATE t")
            assert client.query("TABLE words") == [["0"]]
        fill(small_disk / "filler")
        server.restart()
        fill(small_disk / "filler")
        with server.connect() as client:
            assert client.query("SELECT * FROM recent, words") == [["1", "0"]]
            client.query("DROP MATERIALIZED VIEW words")
        server.stop()
        server.start()
        (small_disk / "filler").unlink()
        with server.connect() as client:
            client.query("INSERT INTO s VALUES (3); CHECKPOINT")
            assert client.query("SELECT name FROM weir.objects") == [["recent"], ["s"], ["t"]]


def test_a_log_that_has_used_up_its_reserve_waits_for_room(small_disk):
    with Server("--set=min_free_disk=20 MiB", data=small_disk / "data") as server:
        with server.connect() as client:
            client.query("CREATE STREAM s (x INT); INSERT INTO s VALUES (1)")
            fill(small_disk / "filler")
            alters = [
                f"ALTER STREAM s SET (retention = '{days}{' ' * 1_000_000}days')" for days in range(1, 13)
            ]
            client.send(b"Q", ";".join(alters).encode() + b"\0")
            deadline = time.monotonic() + 120
            while "the log waits for room" not in server.log():
                assert server.process.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            (small_disk / "filler").unlink()
            client.result()
            client.query("INSERT INTO s VALUES (2)")
        server.restart()
        with server.connect() as client:
            assert client.query("TABLE s") == [["1"], ["2"]]
            assert "'12 " in client.query("SHOW CREATE s")[0][0]
