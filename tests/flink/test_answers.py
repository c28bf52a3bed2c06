"""Jobs on the local cluster give what the shell gives for the same script."""

import gzip
import re
import socket

import pytest
from bench.queries import SCALING_OUT
from flink_jobs import IS_FULL, file_sink, run_job, sinks, weir_flink

from support.programs import ROOT
from support.sinks import final_result, rows_of, run_on_one_server


def check(folder, script, names, *flags):
    run_on_one_server(script, folder / "shell")
    done = run_job(folder / "job", script, "--local", *flags)
    for name in names:
        expected = final_result(folder / f"shell/{name}.csv")
        assert expected and final_result(folder / f"job/{name}.csv") == expected, name
    return done


@pytest.mark.parametrize("parallelism", [1, 2, 4] if IS_FULL else [4])
def test_nexmark_and_sketches(nexmark, tmp_path, parallelism):
    check(tmp_path, nexmark + sinks(*SCALING_OUT), SCALING_OUT, "--parallelism", parallelism)


def test_several_files_of_any_shape_with_a_table_and_bad_rows(tmp_path):
    def day(number):
        rows = [f'"k{n % 7}","line\r\nbreak, ""{n}""",{number * 1000 + n}\r\n' for n in range(900)]
        return (
            "".join(['a "title\r\nkey,note,ts\r\n', *rows[:500], "k1,,soon\r\n", *rows[500:]])
            .rstrip()
            .encode()
        )

    (tmp_path / "day1.csv").write_bytes(day(3))
    members = [gzip.compress(part) for part in (day(1)[:9000], b"", day(1)[9000:])]
    (tmp_path / "day2.csv.gz").write_bytes(b"".join(members) + bytes(512))
    (tmp_path / "day3.csv").write_bytes(day(2))
    (tmp_path / "day4.csv").write_bytes(b"title\nkey,note,ts")
    (tmp_path / "names.ndjson").write_text(
        "".join(f'{{"key": "k{n}", "name": "näme {n}"}}\n' for n in range(5))
    )
    nested = "(" * 900 + "ts" + " + 1)" * 900
    queries = {
        "named": f"SELECT name, note, {nested} AS later FROM s JOIN names USING (key)",
        "previous": "SELECT key, ts, lag(note) OVER (PARTITION BY key ORDER BY ts) FROM s",
        "totals": """SELECT name, window_start, count(*)
            FROM (SELECT name FROM s JOIN names USING (key)) [TUMBLE 250] GROUP BY name""",
    }
    script = f"""
        CREATE STREAM s (key TEXT, note TEXT, ts BIGINT, WATERMARK FOR ts AS ts)
        WITH (connector = 'file', path = '{tmp_path}/day*', format = 'csv',
              skip_rows = 1, on_error = 'ignore');
        CREATE TABLE names (key TEXT PRIMARY KEY, name TEXT)
        WITH (connector = 'file', path = '../names.ndjson');"""
    script += "".join(file_sink(name, sql) for name, sql in queries.items())
    done = check(
        tmp_path, script, queries, "--parallelism", 2, "-D", "weir.batch-size=1kb", "-Dweir.max-drift=500"
    )
    assert "previous: rowsIn=2700 rowsOut=2700 lateRows=0 malformedRows=3 " in done.stderr
    assert 'day3.csv\\", line 1003' in done.stderr


def test_istream_shows_a_value_that_lasts_until_a_later_row_of_its_time(tmp_path):
    (tmp_path / "s.csv").write_text("k,ts\n" + "".join(f"{n * n % 7},{n // 3}\n" for n in range(900)))
    script = FILE.replace("s.csv", "../s.csv")
    script += file_sink("o", "ISTREAM(SELECT k, count(*) FROM s [RANGE 3] GROUP BY k)")
    check(tmp_path, script, ["o"], "--parallelism", 2, "-Dweir.batch-size=1kb")


OTHER = '{"other": 1}\n'
JSON_COPY = "CREATE STREAM {0} (k INT) WITH (connector = 'file', path = '../{0}.json');"


def test_a_json_file_is_read_wherever_its_keys_name_a_column(tmp_path):
    files = {
        "after_empty": '{}\n{"k": 1}\n' + OTHER * 500,
        "in_the_middle": '{"K": 2, "x": 0}\n'.join([OTHER * 500] * 2),
        "at_the_end": OTHER * 100_500 + '{"k": 3}',
    }
    for name, text in files.items():
        (tmp_path / f"{name}.json").write_text(text)
    script = "".join(
        JSON_COPY.format(name) + file_sink(f"{name}_out", f"SELECT k, 0 FROM {name}") for name in files
    )
    check(tmp_path, script, [f"{name}_out" for name in files], "--parallelism", 2, "-Dweir.batch-size=2kb")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{}\n" + OTHER * 1000, "SQLSTATE 42703"),
        (OTHER + "[\n" + OTHER * 1000 + '{"k": 1}', 's.json", line 2:'),
    ],
    ids=["no_column", "bad_line"],
)
def test_a_json_file_is_refused_as_on_a_server(tmp_path, text, words):
    (tmp_path / "s.json").write_text(text)
    script = JSON_COPY.format("s") + file_sink("o", "SELECT k FROM s")
    done = weir_flink(tmp_path / "job", script, "run", "-Dweir.batch-size=2kb")
    assert done.returncode == 1 and words in done.stderr, done.stderr


@pytest.mark.skipif(not IS_FULL, reason="it needs long files")
def test_files_that_are_kept_in_step_leave_less_waiting(tmp_path):
    script = ""
    for name, note in (("slow", "x" * 30), ("fast", "")):
        rows = "".join(f"{n % 5},{note},{n}\n" for n in range(2_000_000))
        (tmp_path / f"{name}.csv").write_text("k,note,ts\n" + rows)
        script += f"""CREATE STREAM {name} (k INT, ts BIGINT, WATERMARK FOR ts AS ts)
            WITH (connector = 'file', path = '../{name}.csv');"""
    script += file_sink(
        "pairs", "SELECT a.ts FROM slow a JOIN fast b ON a.k = b.k AND a.ts BETWEEN b.ts AND b.ts + 1"
    )

    def peak_bytes(*flags):
        done = run_job(tmp_path / "job", script, "-Dweir.file-rate=10mb", *flags)
        assert "rowsOut=2000000 " in done.stderr
        return int(done.stderr.rpartition("peakNativeBytes=")[2])

    assert peak_bytes("-Dweir.max-drift=20000") < peak_bytes() / 2


FILE = (
    "CREATE STREAM s (k INT, ts BIGINT, WATERMARK FOR ts AS ts) WITH (connector = 'file', path = 's.csv');\n"
)
SINK = "CREATE SINK o WITH (connector = 'file', path = 'o'{}) AS SELECT k, count(*) FROM s GROUP BY k"


@pytest.mark.parametrize(
    ("rows", "option", "words"),
    [
        (["1,1"] * 70_000 + ["x,2"], "", ['s.csv", line 70002', "SQLSTATE 22P02", "on_error"]),
        (
            [f"{k},1" for k in range(300_000)],
            ", memory_limit = '2MB'",
            ["more than its 2 MiB", "SQLSTATE 53200"],
        ),
    ],
    ids=["bad_row", "memory_limit"],
)
def test_a_native_error_fails_the_job_with_weirs_message(cluster, tmp_path, rows, option, words):
    (tmp_path / "s.csv").write_text("\n".join(["k,ts", *rows]))
    done = weir_flink(tmp_path, FILE + SINK.format(option), "run", *cluster.flags())
    assert done.returncode == 1 and all(word in done.stderr for word in words), done.stderr
    assert cluster.ask("overview")["taskmanagers"] == 2


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (
            FILE + SINK.format("").removesuffix(" GROUP BY k").replace("k, ", ""),
            ['"Aggregate count(*)"', "hint: Add a GROUP BY", "line 2: CREATE SINK o"],
        ),
        ("\ufeff" + FILE + "DROP STREAM s", ["needs a server", "line 2: DROP STREAM s"]),
        (FILE + "SELECT * FROM s", ["has no connector", "CREATE SINK"]),
        (FILE.replace("s.csv", "none*.csv") + SINK.format(""), ['no file matches the path of "s"']),
        (FILE.replace("k INT", "k INT, other INT") + SINK.format(""), ['"other"', "header"]),
        (
            FILE
            + SINK.format("")
            + ";"
            + SINK.format("").replace("SINK o", "SINK p").replace("'o'", "'./o/'"),
            ['sinks "o" and "p" have the same path'],
        ),
    ],
    ids=["no_key", "server_only", "no_sink", "no_file", "wrong_header", "one_folder"],
)
def test_a_script_is_refused_before_anything_is_submitted(tmp_path, script, words):
    (tmp_path / "s.csv").write_text("k,ts\n1,1\n")
    done = weir_flink(tmp_path, script, "run", "--local")
    assert (done.returncode, done.stdout) == (1, "") and all(word in done.stderr for word in words), (
        done.stderr
    )


@pytest.mark.parametrize(
    "damage", [lambda member: b"\x1e" + member[1:], lambda member: member[:5]], ids=["changed", "cut"]
)
def test_a_damaged_second_member_of_a_gzip_file_is_an_error(tmp_path, damage):
    (tmp_path / "s.csv.gz").write_bytes(gzip.compress(b"k,ts\n1,1\n") + damage(gzip.compress(b"2,2\n")))
    done = weir_flink(tmp_path, FILE.replace("s.csv", "s.csv.gz") + SINK.format(""), "run")
    assert done.returncode == 1 and f'could not unpack file "{tmp_path}/s.csv.gz"' in done.stderr


def test_a_cluster_with_no_folder_for_checkpoints_is_refused(cluster, tmp_path):
    (tmp_path / "s.csv").write_text("k,ts\n1,1\n")
    done = weir_flink(tmp_path, FILE + SINK.format(""), "run", "--cluster", cluster.address)
    assert (done.returncode, done.stdout) == (1, "") and "-D execution.checkpointing.dir" in done.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-Dweir.lingre=1s"], "weir.lingre is none of"),
        (["--parallelism", 129], "from 1 to 128"),
        (["--cluster", "http://flink"], "HOST:PORT"),
    ],
)
def test_a_mistake_in_the_flags_is_named(tmp_path, flags, words):
    done = weir_flink(tmp_path, FILE + SINK.format(""), "run", *flags)
    assert done.returncode == 2 and words in done.stderr.partition("\n")[0]


def test_explain_shows_how_each_sink_is_split(nexmark, tmp_path):
    shown = weir_flink(tmp_path, nexmark + sinks("q2", "q3", "hll"), "explain").stdout
    assert all(
        words in shown for words in ["q2: stateless", "q3: keyed", "hashed by seller", "hll: in two stages"]
    )


def test_a_cluster_that_does_not_answer_is_named(tmp_path):
    (tmp_path / "s.csv").write_text("k,ts\n1,1\n")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        done = weir_flink(
            tmp_path, FILE + SINK.format(""), "run", "--cluster", address, "-Drest.retry.delay=1ms"
        )
    assert done.returncode == 1 and f"cannot reach Flink at {address}" in done.stderr


def test_the_manuals_example(tmp_path):
    page = (ROOT / "docs/flink.md").read_text()
    script, rows, explanation = re.findall(
        r"^```(?:sql job|text)\n(.*?)^```", page, re.MULTILINE | re.DOTALL
    )[:3]
    (tmp_path / "connectors").symlink_to(ROOT / "connectors")
    assert weir_flink(tmp_path, script, "explain").stdout == explanation
    run_job(tmp_path, script, "--local", "--parallelism", 2)
    assert final_result(tmp_path / "delays") == rows_of(rows)
    assert not list(tmp_path.glob("weir-checkpoints-*"))
