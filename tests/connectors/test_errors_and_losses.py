"""Rows that connectors leave out or lose, sinks of failing views, and sinks in a backup."""

import urllib.request

import pytest

from helpers import Receiver, Weir, wait_for
from support.programs import Server
from support.wire import SqlError


def metrics_of(weir):
    with urllib.request.urlopen(f"http://127.0.0.1:{weir.server.http_port}/metrics") as answer:
        return answer.read().decode().splitlines()


def test_malformed_and_refused_rows_are_counted_over_restarts(weir):
    (weir.files / "in.csv").write_text("n\n1\ntwo\n3\nfour\n")
    weir("CREATE STREAM s (n INT) WITH (connector = 'file', path = 'in.csv', follow = true)")
    weir("CREATE STREAM whole (n INT) WITH (connector = 'file', path = 'in.csv', on_error = 'ignore')")
    weir("TABLE whole; TABLE whole")
    with Receiver(lambda body: (400 if body["n"] == 3 else 200, {})) as receiver:
        weir("CREATE STREAM out (n INT)")
        weir(f"CREATE SINK k WITH (connector = 'webhook', url = '{receiver.url}') AS TABLE out")
        weir("INSERT INTO out VALUES (1), (3)")
        for checkpoint in ("SELECT 1", "CHECKPOINT", "SELECT 1"):
            weir.awaits("SELECT name, error_rows FROM weir.streams", "out 0", "s 2", "whole 2")
            weir.awaits("SELECT name, error_rows FROM weir.queries", "k 1")
            weir.awaits("SELECT name, error_rows FROM weir.connectors", "k 1", "s 2")
            weir(checkpoint)
            weir.restart()
    assert {'weir_stream_error_rows_total{stream="s"} 2', 'weir_query_error_rows_total{query="k"} 1'} <= set(
        metrics_of(weir)
    )


def test_a_note_of_loss_outlasts_the_rejected_rows_and_marks_its_connector_until_it_is_cleared(weir):
    log = weir.files / "in.csv"
    log.write_text("n\n1\n2\n")
    weir("CREATE STREAM s (n INT) WITH (connector = 'file', path = 'in.csv', follow = true)")
    weir.awaits("TABLE s", "1", "2")
    with weir.killed():
        log.unlink()
        log.write_text("n\n3\n")
    weir.awaits("SELECT object FROM weir.losses", "s")
    weir("CREATE STREAM noise (n INT); CREATE ROLE guest LOGIN; GRANT SELECT ON s TO guest")
    weir.connection.query("COPY noise FROM STDIN (ON_ERROR ignore)", b"x\n" * 110_000)
    assert weir("SELECT 1 FROM weir.rejected WHERE object = 's'") == []
    marks = "SELECT losses, error = (SELECT detail FROM weir.losses), error_rows FROM weir.connectors"
    for checkpoint in ("SELECT 1", "CHECKPOINT"):
        weir(checkpoint)
        weir.restart()
        assert weir.rows(marks) == ["1 t 0"]
    assert 'weir_connector_losses{name="s",connector="file"} 1' in metrics_of(weir)

    with weir.server.connect(user="guest") as guest, pytest.raises(SqlError, match="42501"):
        guest.query("DELETE FROM weir.losses")
    weir("DELETE FROM weir.losses WHERE object = 'noise'")
    assert weir.rows(marks) == ["1 t 0"]
    weir("DELETE FROM weir.losses WHERE object = 's'")
    weir.restart()
    assert weir.rows("SELECT losses, error FROM weir.connectors") == ["0 -"]


def test_a_sink_writes_no_total_that_lacks_a_failing_row(weir):
    weir("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('1')")
    weir("CREATE SINK k WITH (connector = 'file', path = 'out.csv') AS SELECT sum(v::int) FROM t")
    weir("INSERT INTO t VALUES ('oops'), ('10'); CHECKPOINT")
    weir.restart()
    weir.awaits("SELECT status FROM weir.queries", "failing")
    weir("UPDATE t SET v = '100' WHERE v = 'oops'")
    wait_for((weir.files / "out.csv").read_text, "weir_diff,sum\n1,1\n-1,1\n1,111\n")


def test_a_backup_needs_no_flag_and_its_sinks_wait_to_be_resumed(tmp_path):
    with Receiver(lambda body: (200, {})) as receiver:
        with Server(data=tmp_path / "live") as server:
            live = Weir(server, tmp_path)
            live("CREATE STREAM s (n INT)")
            live(f"CREATE SINK k WITH (connector = 'webhook', url = '{receiver.url}') AS TABLE s")
            live(f"BACKUP TO '{tmp_path}/copy'; BACKUP TO 'near'")
            assert (tmp_path / "live/backups/near/format").exists()
        with Server(data=tmp_path / "copy") as server:
            restored = Weir(server, tmp_path)
            restored("INSERT INTO s VALUES (1)")
            restored.restart()
            assert restored.rows("SELECT c.status, q.status FROM weir.connectors c, weir.queries q") == [
                "paused paused"
            ]
            restored("ALTER SINK k SET (timeout = '20 s')")
            assert receiver.requests == []
            restored("RESUME k")
            restored.restart()
            restored("INSERT INTO s VALUES (2)")
            wait_for(lambda: {request["body"]["n"] for request in receiver.requests}, {1, 2})


def test_a_wild_time_in_a_connectors_stream_makes_no_row_late(weir):
    [[wild]] = weir("SELECT localtimestamp + INTERVAL '9 hours'")
    (weir.files / "a.csv").write_text(f"ts\n2020-01-01 00:00:01\n{wild}\n")
    options = "connector = 'file', path = '*.csv', follow = true"
    weir(f"CREATE STREAM s (ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH ({options})")
    weir.awaits("SELECT rows FROM weir.streams", "2")
    with (weir.files / "a.csv").open("a") as file:
        file.write("2020-01-01 00:00:02\n")
    weir.awaits("SELECT rows, late_rows, watermark FROM weir.streams", "3 0 2020-01-01 00:00:02")
