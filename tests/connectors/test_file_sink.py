import gzip
import os
import re
import resource
import shutil
import subprocess
from contextlib import contextmanager, nullcontext

import pytest

from helpers import wait_for
from support.programs import BIN, TIMEOUT_S, run_shell
from support.wire import SqlError

SINK = "CREATE SINK k WITH (connector = 'file', path = 'out.csv')"


def holds(weir, *lines, name="out.csv"):
    wait_for(
        lambda: (weir.files / name).exists() and (weir.files / name).read_text().splitlines(), list(lines)
    )


def test_create_returns_when_history_has_been_written(weir):
    weir("CREATE STREAM s (n INT, word TEXT); INSERT INTO s VALUES (1, 'a,b'), (2, NULL)")
    weir(f"{SINK} AS SELECT * FROM s")
    weir("CREATE SINK j WITH (connector = 'file', path = 'out.ndjson') AS SELECT count(*) FROM s")
    assert (weir.files / "out.csv").read_text() == 'n,word\n1,"a,b"\n2,\n'
    assert (
        (weir.files / "out.ndjson")
        .read_text()
        .endswith('{"weir_diff":-1,"count":1}\n{"weir_diff":1,"count":2}\n')
    )


def test_a_sink_on_a_view_that_is_replaced_gets_the_difference(weir):
    weir("CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2), (3)")
    weir(f"CREATE MATERIALIZED VIEW v AS SELECT n FROM t WHERE n < 3; {SINK} AS SELECT * FROM v")
    weir("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT n FROM t WHERE n > 1")
    weir.restart()
    weir("INSERT INTO t VALUES (4)")
    holds(weir, "weir_diff,n", "1,1", "1,2", "-1,1", "1,3", "1,4")


def test_a_sink_that_is_replaced_goes_on_where_it_was(weir):
    weir(f"CREATE STREAM s (n INT); INSERT INTO s VALUES (1); {SINK} AS SELECT n FROM s")
    weir(f"{SINK.replace('CREATE', 'CREATE OR REPLACE')} AS SELECT n * 10 AS n FROM s")
    weir("INSERT INTO s VALUES (2)")
    weir.restart()
    weir("INSERT INTO s VALUES (3)")
    holds(weir, "n", "1", "20", "30")


def test_a_paused_sink_writes_nothing_until_it_is_resumed(weir):
    weir(f"CREATE STREAM s (n INT); {SINK} AS SELECT n FROM s; ALTER SINK k PAUSE; INSERT INTO s VALUES (1)")
    weir.restart()
    weir.awaits_status("k", "paused")
    holds(weir, "n")
    weir("ALTER SINK k RESUME")
    holds(weir, "n", "1")


@pytest.mark.parametrize("left", [b"n\n", b"n\n10\n2", b"n\n10\n20\n30\n", b"n\n10\n\0\0\0\x330"])
def test_whatever_a_crash_leaves_of_unlogged_rows_is_completed(weir, tmp_path, left):
    weir(f"CREATE STREAM s (n INT); {SINK} AS SELECT n FROM s; ALTER SINK k PAUSE")
    weir("INSERT INTO s VALUES (10), (20), (30)")
    with weir.killed(), (weir.files / "out.csv").open("r+b") as file:
        file.write(left)
    weir("ALTER SINK k RESUME")
    weir.awaits_delivery("k")
    holds(weir, "n", "10", "20", "30")


def test_bytes_whose_sync_has_failed_are_written_again(tmp_path):
    out, trace = tmp_path / "out.csv", tmp_path / "trace"
    strace = ["strace", "-f", "-o", trace, "-P", out, "-e", "trace=pwrite64,fdatasync"]
    script = f"CREATE STREAM s (n INT); {SINK} AS SELECT n FROM s; INSERT INTO s VALUES (7)"
    # The header takes the first sync. LeakSanitizer cannot work in a process that is traced.
    subprocess.run(
        [*strace, "-e", "inject=fdatasync:error=EIO:when=2", BIN / "weir", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"},
        check=True,
        timeout=TIMEOUT_S,
    )
    calls = re.findall(r'"7\\n"|INJECTED|fdatasync', trace.read_text())
    assert calls[1:] == ['"7\\n"', "fdatasync", "INJECTED", '"7\\n"', "fdatasync"]
    assert out.read_text() == "n\n7\n"


@pytest.mark.parametrize("columns", ["n INT", "word TEXT", "word TEXT, n INT"])
def test_a_row_of_only_nulls_is_read_back(weir, columns):
    first = columns.split()[0]
    weir(f"CREATE STREAM s ({columns}); INSERT INTO s ({first}) VALUES (NULL), ('1'), (NULL)")
    weir(f"{SINK} AS SELECT * FROM s")
    for name, follows in [("finite", False), ("followed", True)]:
        options = f"connector = 'file', path = 'out.csv', follow = {follows}"
        weir(f"CREATE STREAM {name} ({columns}) WITH ({options})")
        weir.awaits(f"SELECT {first} FROM {name}", "-", "1", "-")


def test_a_row_that_equals_the_header_is_read_back(weir):
    weir(f"CREATE STREAM s (a TEXT, b TEXT); INSERT INTO s VALUES ('a', 'b'); {SINK} AS SELECT * FROM s")
    weir("CREATE STREAM back (a TEXT, b TEXT) WITH (connector = 'file', path = 'out.csv')")
    assert weir.rows("SELECT * FROM back") == ["a b"]


def test_what_another_has_written_stays(weir):
    (weir.files / "out.csv").write_text("n\n7")
    weir(f"CREATE STREAM s (n INT); INSERT INTO s VALUES (1); {SINK} AS SELECT n FROM s")
    with (weir.files / "out.csv").open("a") as file:
        file.write("21\n")
    weir("INSERT INTO s VALUES (2)")
    holds(weir, "n", "7", "1", "21", "2")


def test_its_file_may_be_truncated(weir):
    weir(f"CREATE STREAM s (n INT); INSERT INTO s VALUES (1); {SINK} AS SELECT n FROM s")
    for n, is_down in ((2, False), (3, True)):
        weir.awaits_delivery("k")
        weir(f"CREATE STREAM synced{n} (n INT)")  # the sink's mark is on the disk by now
        with weir.killed() if is_down else nullcontext():
            (weir.files / "out.csv").write_text("")
        weir(f"INSERT INTO s VALUES ({n})")
        holds(weir, "n", str(n))


def test_its_file_may_be_rotated(weir):
    weir(f"CREATE STREAM s (n INT); INSERT INTO s VALUES (1); {SINK} AS SELECT n FROM s")
    shutil.move(weir.files / "out.csv", weir.files / "old.csv")
    weir("INSERT INTO s VALUES (2)")
    holds(weir, "n", "2")
    holds(weir, "n", "1", name="old.csv")


@contextmanager
def crashed_after_writing(weir, unlogged, name="out.csv"):
    """The file has got `unlogged` of the rows 10, 20 and 30, and the log does not know."""
    weir(f"CREATE STREAM s (n INT); {SINK.replace('out.csv', name)} AS SELECT n FROM s; ALTER SINK k PAUSE")
    weir("INSERT INTO s VALUES (10), (20), (30)")
    with weir.killed():
        out = weir.files / name
        written_at = out.stat().st_mtime_ns
        with out.open("ab") as file:
            file.write(unlogged)
        wait_for(lambda: out.touch() or out.stat().st_mtime_ns > written_at)  # that clock is coarse
        yield out
    weir("ALTER SINK k RESUME")


def rotate(out, way):
    old = out.with_name({"move": "yesterday", "compress": f"{out.name}.1.gz"}.get(way, f"{out.name}.1"))
    if way == "move":
        return out.rename(old)
    old.write_bytes(gzip.compress(out.read_bytes()) if way == "compress" else out.read_bytes())
    out.unlink() if way == "compress" else out.write_bytes(b"")
    return old


@pytest.mark.parametrize("way", ["move", "copytruncate", "compress"])
@pytest.mark.parametrize("unlogged", [b"", b"10\n", b"10\n2", b"10\n20\n30\n", b"10\n\0\0"])
def test_rows_that_a_rotated_file_got_before_a_crash_are_not_repeated(weir, way, unlogged):
    with crashed_after_writing(weir, unlogged) as out:
        old = rotate(out, way)
    weir("INSERT INTO s VALUES (40)")
    weir.awaits_delivery("k")
    before = gzip.decompress(old.read_bytes()).rpartition(b"\n")[0] if way == "compress" else old.read_bytes()
    assert before.split() + out.read_bytes().split()[1:] == b"n 10 20 30 40".split()


def test_so_it_is_with_the_first_rows_of_a_file_that_has_no_header(weir):
    with crashed_after_writing(weir, b'{"n":10}\n', "out.json") as out:
        rotate(out, "copytruncate")
    holds(weir, '{"n":20}', '{"n":30}', name="out.json")


@pytest.mark.parametrize("is_found", [False, True])
def test_it_pauses_if_it_cannot_tell_what_its_file_got(weir, tmp_path, is_found):
    with crashed_after_writing(weir, b"10\n") as out:
        shutil.copy(out, weir.files / "unrelated.csv")
        out.rename(tmp_path / "away")
    assert "resend_from = 1" in weir.awaits_status("k", "paused")
    weir.restart()
    weir.awaits_status("k", "paused")
    holds(weir, "n")
    if is_found:
        (tmp_path / "away").rename(weir.files / "out.csv.1")
        holds(weir, "n", "20", "30")
    else:
        weir("ALTER SINK k SET (resend_from = 1)")
        holds(weir, "n", "10", "20", "30")


def test_it_goes_on_in_a_copy_that_has_taken_its_files_place(weir, tmp_path):
    out = weir.files / "out.csv"
    weir(f"CREATE STREAM s (n INT); INSERT INTO s VALUES (1); {SINK} AS SELECT n FROM s")
    weir("ALTER SINK k PAUSE")
    weir("INSERT INTO s VALUES (2); INSERT INTO s VALUES (3)")
    with weir.killed():
        (tmp_path / "copy").write_bytes(out.read_bytes() + b"2\n")
        (tmp_path / "copy").replace(out)
    weir("ALTER SINK k RESUME")
    holds(weir, "n", "1", "2", "3")


@pytest.mark.parametrize("is_down", [False, True])
def test_a_file_that_has_no_unconfirmed_rows_may_be_deleted(weir, is_down):
    weir(f"CREATE STREAM s (n INT); INSERT INTO s VALUES (1); {SINK} AS SELECT n FROM s")
    with weir.killed() if is_down else nullcontext():
        (weir.files / "out.csv").unlink()
    weir("INSERT INTO s VALUES (2)")
    holds(weir, "n", "2")


def test_so_may_one_that_could_take_no_more(weir):
    limit = 1 << 32
    out = weir.files / "out.csv"
    out.write_text("n\n")
    os.truncate(out, limit)
    weir(f"CREATE STREAM s (n INT); {SINK} AS SELECT n FROM s")
    resource.prlimit(weir.server.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
    weir("INSERT INTO s VALUES (1)")
    assert "could not write" in weir.awaits_status("k", "retrying")
    out.unlink()
    holds(weir, "n", "1")


def test_create_fails_with_the_cause(weir):
    (weir.files / "other.csv").write_text("a,b\n")
    weir(f"CREATE STREAM s (n INT); {SINK} AS SELECT n FROM s")
    for path, cause in [
        ("out.csv", "55006"),
        ("../out.csv", "42501"),
        ("absent/out.csv", "58P01"),
        ("other.csv", "22023.*header"),
        ("out.csv.gz", "22023"),
    ]:
        with pytest.raises(SqlError, match=cause):
            weir(f"CREATE SINK j WITH (connector = 'file', path = '{path}') AS SELECT n FROM s")
    with pytest.raises(SqlError, match="42809"):
        weir("SUBSCRIBE k")
    weir(f"DROP SINK k; {SINK} AS SELECT n FROM s")


def test_a_script_turns_one_file_into_another(tmp_path):
    rows = 1_500_000  # more than may wait in memory
    shell = run_shell(
        "-c",
        f"CREATE STREAM s (n BIGINT) WITH (connector = 'datagen', rows = {rows}, n.kind ="
        " 'sequence', n.min = 1,"
        f" n.max = {rows}); {SINK} AS SELECT * FROM s",
        cwd=tmp_path,
    )
    assert shell.returncode == 0, shell.stderr
    assert (tmp_path / "out.csv").read_text().split() == ["n", *map(str, range(1, rows + 1))]


def test_rows_flow_while_no_client_speaks(weir):
    weir("CREATE STREAM s (n INT) WITH (connector = 'file', path = 'in.csv', follow = true)")
    weir(f"{SINK} AS SELECT n FROM s")
    (weir.files / "in.csv").write_text("n\n1\n")
    holds(weir, "n", "1")


def test_a_replacement_that_starts_anew_is_tried_first(weir):
    weir(f"CREATE STREAM s (n INT); INSERT INTO s VALUES (NULL); {SINK} AS SELECT n FROM s")
    replace = "CREATE OR REPLACE SINK k WITH (connector = 'file', path = 'out.csv', null = 'NA')"
    with pytest.raises(SqlError, match="header"):
        weir(f"{replace} AS SELECT n, 1 AS m FROM s")
    weir(f"{replace} AS SELECT n FROM s")
    holds(weir, "n", "", "NA")


def test_the_order_within_a_step_is_fixed_or_the_querys(weir):
    weir("CREATE STREAM s (t BIGINT, n INT, WATERMARK FOR t AS t)")
    query = "SELECT n FROM s [TUMBLE 10] GROUP BY n"
    weir(f"{SINK} AS {query}; INSERT INTO s VALUES (1, 2), (2, 3), (3, 1), (10, 5)")
    weir(f"{SINK.replace('CREATE', 'CREATE OR REPLACE')} AS {query} ORDER BY n DESC")
    weir("INSERT INTO s VALUES (11, 4), (12, 6), (20, 0)")
    holds(weir, "n", *"123654")


def test_formulas_can_be_escaped(weir):
    weir("CREATE STREAM s (x TEXT, n INT); INSERT INTO s VALUES ('=1+1', -1), ('a=b', 2)")
    weir(
        "CREATE SINK k WITH (connector = 'file', path = 'out.csv', escape_formulas = true) AS SELECT * FROM s"
    )
    holds(weir, "x,n", "'=1+1,-1", "a=b,2")
