"""The data folder: crashes, damage, backups, a full disk, and what is deleted."""

import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support.programs import BIN, ROOT, Server, run_shell
from support.wire import SqlError

STREAM = "CREATE STREAM s (ts BIGINT, word TEXT, WATERMARK FOR ts AS ts)"
TOTAL = "CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(ts) FROM s"


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


def bulk(first, last):
    rows = f"generate_series({first}, {last}) AS g(n)"
    return f"INSERT INTO s SELECT n, 'the word of row ' || n || '.' FROM {rows}"


def ask(server, *statements):
    with server.connect() as connection:
        return [connection.query(sql) for sql in statements][-1]


def crash_after(data, *statements):
    server = Server(data=data)
    ask(server, *statements)
    server.kill()


def refusal(data):
    command = [BIN / "weir-server", "--data", data, "--port", "0"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr


def newest(data, kind):
    return max(data.glob(f"{kind}-*"))


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_default_folder_is_weir_data(tmp_path):
    with subprocess.Popen(
        [BIN / "weir-server", "--port", "0"], cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.terminate()
    assert (tmp_path / "weir-data/format").read_text() == "Weir data, format 2\n"


def test_a_folder_is_locked(data):
    with Server(data=data):
        assert "locked" in refusal(data)
        assert "locked" in run_shell("--data", str(data), "-c", "SELECT 1").stderr


def test_the_shell_and_the_server_share_a_format(data):
    sink = "CREATE SINK k WITH (connector = 'stdout', format = 'json') AS SELECT ts FROM s"
    first = run_shell("--data", str(data), "-c", f"{STREAM}; {TOTAL}; {sink}; INSERT INTO s VALUES (1)")
    second = run_shell("--data", str(data), "-c", "INSERT INTO s VALUES (2)")
    assert (first.stdout.replace(" ", ""), second.stdout.replace(" ", "")) == ('{"ts":1}\n', '{"ts":2}\n')
    with Server(data=data) as server:
        assert ask(server, "SELECT * FROM total") == [["2", "3"]]


def test_sigterm_leaves_nothing_to_replay_and_an_idle_server_writes_nothing(data):
    with Server(data=data) as server:
        ask(server, STREAM, TOTAL, bulk(1, 1000))
    assert newest(data, "log").stat().st_size == 32
    before = {path.name: path.read_bytes() for path in data.iterdir()}
    with Server("--set=checkpoint_interval=10 ms", data=data) as server:
        assert ask(server, "SELECT * FROM total") == [["1000", "500500"]]
        time.sleep(0.2)
    assert {path.name: path.read_bytes() for path in data.iterdir()} == before


@pytest.mark.parametrize(("before", "after"), [(1, 4), (4, 1)])
def test_recovery_may_use_another_thread_count(data, before, after):
    view = "CREATE MATERIALIZED VIEW v AS SELECT ts % 50 AS k, count(*) AS n FROM s [ROWS 9000] GROUP BY k"
    server = Server(f"--threads={before}", data=data)
    ask(server, STREAM, view, bulk(1, 6000), "CHECKPOINT", bulk(6001, 8000))
    server.kill()
    with Server(f"--threads={after}", data=data) as server:
        assert ask(server, bulk(8001, 12000), "SELECT count(*), min(n), max(n) FROM v") == [
            ["50", "180", "180"]
        ]


def test_a_torn_tail_is_cut_off_and_logged(data):
    crash_after(data, STREAM, "INSERT INTO s VALUES (1, 'kept')", "INSERT INTO s VALUES (2, 'torn')")
    log = newest(data, "log")
    content = log.read_bytes()
    log.write_bytes(content[: content.index(b"torn")])
    with Server(data=data) as server:
        assert ask(server, "INSERT INTO s VALUES (3, 'next')", "SELECT word FROM s") == [["kept"], ["next"]]
        assert f'{log}" has a torn tail' in server.log()


def test_a_damaged_log_is_refused_and_can_be_cut_off_as_the_manual_says(data):
    crash_after(data, STREAM, *(f"INSERT INTO s VALUES ({n}, 'row {n}')" for n in range(3)))
    log = newest(data, "log")
    flip(log, log.read_bytes().index(b"row 1"))
    offset = refusal(data).partition(f'{log}" is damaged at offset ')[2].split()[0]
    subprocess.run(["truncate", "--size", offset, log], check=True)
    with Server(data=data) as server:
        assert ask(server, "SELECT word FROM s") == [["row 0"]]


def test_a_damaged_checkpoint_is_refused_and_the_one_before_serves(data):
    steps = [bulk(1, 20000), "CHECKPOINT", bulk(20001, 40000), "CHECKPOINT", bulk(40001, 60000), "CHECKPOINT"]
    crash_after(data, STREAM, TOTAL, *steps, bulk(60001, 60002))
    checkpoint = newest(data, "checkpoint")
    flip(checkpoint, checkpoint.stat().st_size // 2)
    assert f'{checkpoint}" is damaged at offset' in refusal(data)
    checkpoint.unlink()
    with Server(data=data) as server:
        assert ask(server, "SELECT * FROM total") == ask(server, "SELECT count(*), sum(ts) FROM s")
        assert ask(server, "SELECT count FROM total") == [["60002"]]


@pytest.mark.parametrize("kind", ["log", "created", "format"])
def test_a_missing_file_is_refused(data, kind):
    crash_after(data, STREAM, "CHECKPOINT", TOTAL)
    missing = max(data.glob(f"{kind}*"))
    missing.unlink()
    assert f'{missing}" is missing' in refusal(data)


def test_a_newer_format_is_refused(data):
    crash_after(data, STREAM)
    (data / "format").write_text("Weir data, format 3\n")
    assert "format 3" in refusal(data)


def test_damaged_history_fails_only_the_queries_that_read_that_part(data):
    crash_after(data, STREAM, bulk(1, 40000), "CHECKPOINT", "CHECKPOINT")
    history = newest(data, "history")
    flip(history, history.read_bytes().index(b"the word of row 1."))
    with Server("--file-root", str(data.parent), data=data) as server:
        for sql in ("SELECT max(word) FROM s", "BACKUP TO 'copy'"):
            with pytest.raises(SqlError, match=f'XX001.*{history}" is damaged at offset'):
                ask(server, sql)
        assert ask(server, "SELECT max(ts) FROM s") == [["40000"]]
        assert ask(server, "SELECT count(word) FROM s WHERE ts > 30000") == [["10000"]]


def test_history_that_has_expired_stays_gone(data):
    with Server(data=data) as server:
        ask(server, f"{STREAM} WITH (retention = '50 ms')", bulk(1, 3))
        time.sleep(0.1)
        ask(server, "ALTER STREAM s SET (retention = '1 day')")
        server.restart()
        assert ask(server, "TABLE s") == []


def test_old_files_are_deleted(data):
    with Server("--set=checkpoint_bytes=256 KiB", data=data) as server:
        ask(server, f"{STREAM} WITH (retention_bytes = '2 MiB')", TOTAL)
        for first in range(1, 400_000, 10_000):
            ask(server, bulk(first, first + 9999))
        ask(server, "CHECKPOINT", "CHECKPOINT")
        wait_until(lambda: len(list(data.glob("log-*"))) == 2 == len(list(data.glob("checkpoint-*"))))
    assert sum(path.stat().st_size for path in data.iterdir()) < 4 << 20
    assert not list(data.glob("created-*"))


def test_below_min_free_disk_writes_fail_while_reads_and_drop_work(data):
    with Server(data=data) as server:
        ask(server, STREAM, TOTAL, bulk(1, 3), "ALTER SYSTEM SET min_free_disk = '1000000 TiB'")
        for write in (bulk(4, 4), "CREATE TABLE t (x INT)"):
            with pytest.raises(SqlError, match="53100.*min_free_disk"):
                ask(server, write)
        assert ask(server, "SELECT * FROM total") == [["3", "6"]]
        ask(server, "DROP MATERIALIZED VIEW total", "ALTER SYSTEM RESET min_free_disk", bulk(4, 4))


def test_when_the_log_cannot_be_written_nothing_more_is_acknowledged(data):
    server = Server(data=data, launcher=["prlimit", "--fsize=1000000"])
    acknowledged = 0
    with server.connect() as connection, pytest.raises(ConnectionError):
        connection.query(f"{STREAM} WITH (retention = '0'); {TOTAL}")
        for acknowledged in range(0, 1_000_000, 1000):
            connection.query(bulk(acknowledged + 1, acknowledged + 1000))
    assert server.process.wait(60) == 1
    assert "could not write" in server.log()
    with Server(data=data) as server:
        assert int(ask(server, "SELECT count FROM total")[0][0]) in (acknowledged, acknowledged + 1000)


def test_a_backup_taken_under_writes_opens(data, tmp_path):
    generator = """CREATE STREAM g (n BIGINT) WITH (connector = 'datagen', rows_per_second = 200000,
                   n.kind = 'sequence', n.min = 1, n.max = 1000000000)"""
    with Server("--file-root", str(tmp_path), data=data) as server:
        ask(server, STREAM, TOTAL, bulk(1, 30000), generator)
        ask(
            server,
            "CREATE MATERIALIZED VIEW seen AS SELECT count(*), max(n) FROM g",
            "BACKUP TO 'copies/one'",
        )
        ask(server, bulk(30001, 30002))
        for folder, code in (("copies/one", "58P02"), ("../elsewhere", "42501"), ("new/../../out", "42501")):
            with pytest.raises(SqlError, match=code):
                ask(server, f"BACKUP TO '{folder}'")
    with Server(data=tmp_path / "copies/one") as server:
        assert ask(server, "SELECT * FROM total") == ask(server, "SELECT count(word), sum(ts) FROM s")
        [[before]] = ask(server, "SELECT count FROM seen")
        wait_until(lambda: ask(server, "SELECT count FROM seen") != [[before]])
        # The generator has gone on from where it was.
        assert ask(server, "SELECT (SELECT count FROM total), count = max FROM seen") == [["30000", "t"]]


def test_a_create_that_is_cut_short_leaves_nothing(data):
    endless = "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM generate_series(1, 1000000000000)"
    with Server(data=data) as server, server.connect() as creator:
        creator.send(b"Q", endless.encode() + b"\0")
        wait_until(lambda: ask(server, "SELECT status FROM weir.queries") == [["backfilling"]])
        ask(server, STREAM, "CHECKPOINT")
        server.restart()
        assert ask(server, "SHOW VIEWS") == []


@pytest.mark.parametrize("is_durable", [False, True])
def test_a_create_returns_though_input_outruns_its_query(data, is_durable):
    columns = ", ".join(f"c{n} BIGINT" for n in range(100))
    slow = "SELECT sum(length(regexp_replace(repeat(c0::TEXT, 20), '[0-4]', '', 'g'))) FROM flood"
    with Server(data=data if is_durable else None) as server, server.connect() as connection:
        options = "connector = 'datagen', retention_bytes = '32 MiB'"
        connection.query(f"CREATE STREAM flood ({columns}) WITH ({options})")
        connection.query("SET statement_timeout = '60s'")
        for _ in range(2):
            connection.query(f"CREATE MATERIALIZED VIEW v AS {slow}")
            assert connection.query("SELECT count(*) FROM v") == [["1"]]
            connection.query("DROP MATERIALIZED VIEW v")


def test_a_query_whose_file_has_changed_fails_at_recovery(data, tmp_path):
    (tmp_path / "f.csv").write_text("n\n1\n")
    file = "(n INT) WITH (connector = 'file', path = 'f.csv')"
    with Server("--file-root", str(tmp_path), data=data) as server:
        ask(server, f"CREATE STREAM f {file}; CREATE TABLE t {file}; CREATE MATERIALIZED VIEW v AS TABLE f")
        server.restart()
        assert ask(server, "TABLE v") == [["1"]]
        (tmp_path / "f.csv").write_text("n\n22\n")
        server.restart()
        with pytest.raises(SqlError, match="has changed"):
            ask(server, "TABLE v")
        assert "has changed" in server.log()
        assert ask(server, "TABLE t") == [["1"]]
        assert ask(server, "CREATE OR REPLACE MATERIALIZED VIEW v AS TABLE f", "TABLE v") == [["22"]]


def test_the_later_of_alter_system_and_a_flag_holds(data):
    def batch_rows(flag, *statements):
        with Server(f"--set=batch_rows={flag}", data=data) as server:
            return ask(server, *statements, "SHOW batch_rows")[0][0]

    assert [batch_rows(5, "ALTER SYSTEM SET batch_rows = 6"), batch_rows(5), batch_rows(7)] == ["6", "6", "7"]


def test_a_stalled_subscriber_holds_up_nobody_and_then_reads_from_disk(data):
    rows = 1_000_000

    def peak_mib():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    with Server(data=data) as server, server.connect() as stalled:
        ask(server, STREAM, TOTAL)
        stalled.send(b"Q", b"COPY (SUBSCRIBE s) TO STDOUT\0")
        stalled.receive_until(b"H")
        for first in range(1, rows, 20_000):
            ask(
                server,
                f"INSERT INTO s SELECT n, repeat('w', 200) "
                f"FROM generate_series({first}, {first + 19_999}) g(n)",
            )
        assert ask(server, "SELECT count FROM total") == [[str(rows)]]
        assert ask(server, f"SUBSCRIBE s AFTER {rows - 1} UNTIL NOW")[0][0] == str(rows)
        if BIN.parent.name == "release":  # a sanitizer has memory of its own
            assert peak_mib() < 250  # the rows take 280 MiB
        for position in range(1, rows + 1):
            assert stalled.receive()[1].startswith(b"%d\t" % position)


def test_a_paused_view_keeps_its_input_on_disk(data):
    with Server("--set=memory_limit=40 MiB", data=data) as server:
        ask(
            server,
            f"{STREAM} WITH (retention = '0')",
            TOTAL,
            "CREATE MATERIALIZED VIEW echo AS TABLE total",
            "PAUSE total",
        )
        for first in range(1, 600_000, 20_000):
            ask(server, bulk(first, first + 19_999))
        ask(server, "CHECKPOINT", "CHECKPOINT", "CHECKPOINT")
        server.restart()
        ask(server, "RESUME total", "CHECKPOINT")
        server.restart()
        assert ask(server, "SELECT count FROM echo") == [["600000"]]


def test_a_folder_of_format_1_opens(data):
    """The folder is what tests/stored/make.sql left after kill -9. It must never be made again."""
    shutil.copytree(ROOT / "tests/stored/format-1", data)
    with Server(data=data) as server:
        result = run_shell(server.url, "--format", "csv", "-f", "tests/stored/check.sql")
    assert result.stdout == (ROOT / "tests/stored/check.csv").read_text(), result.stderr
