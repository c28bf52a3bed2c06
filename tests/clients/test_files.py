"""Files, pipes and progress, through the real shell and server."""

import gzip
import json
import select
import signal
import subprocess

import pytest

from support.programs import BIN, TIMEOUT_S, Server, run_shell
from terminal import Terminal

STDIN = "CREATE STREAM s (n INT) WITH (connector = 'stdin', format = 'json');"
BAD_LINES = '{"n":2}\n{"n":"oops"}\n{"n":\n{"n":5}\n'


def numbers(*values):
    return "".join(f'{{"n": {n}}}\n' for n in values)


def stream_of(path, columns, options=""):
    return f"CREATE STREAM s ({columns}) WITH (connector = 'file', path = '{path}'{options});"


def output_of(sql, **how):
    result = run_shell("--format", "csv", "-c", sql, **how)
    assert result.returncode == 0, result.stderr
    return result.stdout


def error_of(sql, **how):
    result = run_shell("-c", sql, **how)
    assert result.returncode == 1
    return result.stderr


class Filter:
    """A shell between two pipes that stay open."""

    def __init__(self, sql):
        pipe = subprocess.PIPE
        command = [BIN / "weir", "--format", "csv", "-c", sql]
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)

    def send(self, text):
        self.process.stdin.write(text.encode())

    def expect(self, *lines):
        for line in lines:
            assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0], f"no {line!r}"
            assert self.process.stdout.readline().decode() == line + "\n"

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.process.kill()
        self.process.__exit__(*details)


@pytest.fixture(params=["embedded", "connected"])
def shell(request, tmp_path):
    """Runs SQL that reads the files of tmp_path."""
    if request.param == "embedded":
        yield lambda sql: run_shell("--format", "csv", "-c", sql, cwd=tmp_path)
        return
    with Server("--file-root", str(tmp_path)) as server:
        yield lambda sql: run_shell(server.url, "--format", "csv", "-c", sql)


def test_epoch_unit_is_declared_and_never_guessed(shell, tmp_path):
    (tmp_path / "a.ndjson").write_text('{"t": 86400000}\n{"t": -1000}\n')
    guessed = shell(stream_of("a.ndjson", "t TIMESTAMP") + "SELECT t FROM s")
    assert guessed.returncode == 1
    assert 'file "a.ndjson", line 1' in guessed.stderr
    assert "epoch_ms" in guessed.stderr
    create = stream_of("a.ndjson", "t TIMESTAMP", ", timestamp_format = 'epoch_ms'")
    declared = shell(f"DROP STREAM IF EXISTS s; {create} SELECT t FROM s")
    assert declared.stdout == "t\n1970-01-02 00:00:00\n1969-12-31 23:59:59\n"


def test_bad_json_lines_are_set_aside_with_place_bytes_and_reason(shell, tmp_path):
    (tmp_path / "a.ndjson").write_text(BAD_LINES)
    result = shell(
        stream_of("a.ndjson", "n INT", ", on_error = 'ignore'")
        + """SELECT sum(n) FROM s;
             COPY (SELECT object, reason, raw, detail FROM weir.rejected) TO STDOUT"""
    )
    heading, total, oops, cut = result.stdout.splitlines()
    assert (heading, total) == ("sum", "7")
    assert oops.startswith('s\tmalformed\t{"n":"oops"}\tfile "a.ndjson", line 2, column "n": invalid input')
    assert cut.startswith('s\tmalformed\t{"n":\tfile "a.ndjson", line 3: not a whole, valid JSON object')
    assert '2 bad rows of "s" were left out' in result.stderr


def test_bad_json_line_fails_a_query_unless_it_is_ignored(shell, tmp_path):
    (tmp_path / "a.ndjson").write_text(BAD_LINES)
    result = shell(stream_of("a.ndjson", "n INT") + "SELECT sum(n) FROM s")
    assert (result.returncode, result.stdout) == (1, "")
    assert 'file "a.ndjson", line 2, column "n"' in result.stderr
    assert "on_error = 'ignore'" in result.stderr


@pytest.mark.parametrize(
    "reading",
    [
        "CREATE STREAM s {} ; SELECT * FROM s",
        "CREATE TABLE s {} ; SELECT * FROM s",
        "CREATE STREAM s {} ; CREATE MATERIALIZED VIEW v AS SELECT * FROM s; SELECT * FROM v",
    ],
)
def test_json_key_matches_in_any_case_and_an_unfilled_column_is_reported(shell, tmp_path, reading):
    (tmp_path / "a.ndjson").write_text('{"userId":7,"county":"x"}\n')
    result = shell(reading.format("(userid INT, country TEXT) WITH (connector = 'file', path = 'a.ndjson')"))
    assert result.stdout == "userid,country\n7,\n"
    assert 'no line has a key for column "country"' in result.stderr
    assert 'Did you mean "county"?' in result.stderr
    assert "userid" not in result.stderr


def test_a_line_of_empty_fields_is_not_skipped_uncounted(shell, tmp_path):
    (tmp_path / "gaps.csv").write_text("ts,n\n1,5\n,\n2,\n,\n")
    columns, query = "ts BIGINT, n INT, WATERMARK FOR ts AS ts", "SELECT count(*), sum(n) FROM s"
    assert "line 3: every field is empty" in shell(stream_of("gaps.csv", columns) + query).stderr
    skipping = "DROP STREAM IF EXISTS s;" + stream_of("gaps.csv", columns, ", empty_rows = 'skip'")
    assert shell(skipping + query).stdout.split() == ["count,sum", "2,5"]


def test_csv_options_settle_a_spreadsheet_export(shell, tmp_path):
    text = "Umsatz\r\n\r\nOrt; Betrag ;TAG\r\n'Köln; Süd';1,50;03.04.2025\r\n;;\r\nGraz;k.A.;04.04.2025"
    (tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    options = """, skip_rows = 2, delimiter = ';', quote = '''', null = 'k.A.', decimal_separator = ',',
                   encoding = 'windows-1252', timestamp_format = '%d.%m.%Y', empty_rows = 'skip'"""
    result = shell(
        stream_of("a.csv", "tag DATE, ort TEXT, betrag NUMERIC(6, 2)", options) + "SELECT * FROM s"
    )
    assert result.stdout == "tag,ort,betrag\n2025-04-03,Köln; Süd,1.50\n2025-04-04,Graz,\n"


def test_packed_and_plain_files_of_a_glob_are_merged_by_time(shell, tmp_path):
    def every_third(first):
        return ("t\n" + "".join(f"{t}\n" for t in range(first, 9000, 3))).encode()

    def zstd_frame(data):
        """One block, stored as it is."""
        return b"\x28\xb5\x2f\xfd\x00\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data

    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(every_third(2)))
    (tmp_path / "b.csv.zst").write_bytes(zstd_frame(every_third(0)))
    (tmp_path / "c.csv").write_bytes(every_third(1))
    result = shell(stream_of("*.csv*", "t BIGINT, WATERMARK FOR t AS t") + "SELECT t FROM s")
    assert result.stdout.split() == ["t", *map(str, range(9000))]


def test_a_gzip_file_may_be_padded_with_zeros(shell, tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"n\n1\n") + bytes(512))
    result = shell(stream_of("a.csv.gz", "n INT") + "SELECT count(*) FROM s")
    assert (result.returncode, result.stdout.split()) == (0, ["count", "1"])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "word\na\nword\n", "line 3: it is the same as the header"),
        ("a.csv", "word,more\r\n,\r\n", "line 2: every field is empty"),
        ("a.json", '{"data": {"word": "a"}}\n', "no line has a key that names a column"),
    ],
)
def test_what_may_be_no_row_is_not_guessed_at(shell, tmp_path, name, text, cause):
    (tmp_path / name).write_bytes(text.encode())
    assert cause in shell(stream_of(name, "word TEXT") + "SELECT count(*) FROM s").stderr


def test_row_without_a_time_is_named_by_its_own_file(shell, tmp_path):
    (tmp_path / "a.csv").write_text("t,n\n1,1\n3,1\n")
    (tmp_path / "b.csv").write_text("t,n\n2,1\n,1\n")
    result = shell(stream_of("*.csv", "t BIGINT, n INT, WATERMARK FOR t AS t") + "SELECT sum(n) FROM s")
    assert 'file "b.csv", line 3: null value in column "t"' in result.stderr


@pytest.mark.parametrize("start", ["", "CREATE SINK k WITH (connector = 'stdout') AS"])
def test_filter_prints_each_row_before_the_next_comes(start):
    with Filter(f"{STDIN} {start} SELECT n * 10 AS tens FROM s WHERE n > 1") as weir:
        weir.send(numbers(1, 2) + '{"n":')
        weir.expect("tens", "20")
        weir.send(" 3}\n")
        weir.expect("30")
        assert weir.process.communicate(b'{"n": 4}', TIMEOUT_S)[0] == b"40\n"
        assert weir.process.returncode == 0


def test_sink_of_a_relation_prints_its_changes_as_they_come():
    with Filter(f"{STDIN} CREATE SINK k WITH (connector = 'stdout') AS SELECT max(n) FROM s") as weir:
        weir.expect("weir_diff,max", "1,")
        weir.send(numbers(4, 3))
        weir.expect("-1,", "1,4")


def test_limit_ends_a_filter_whose_input_goes_on():
    with Filter(f"{STDIN} SELECT n FROM s LIMIT 2") as weir:
        weir.send(numbers(1, 2, 3))
        weir.expect("n", "1", "2")
        assert weir.process.wait(TIMEOUT_S) == 0


def test_interrupt_ends_a_filter_that_waits_for_input():
    with Filter(f"{STDIN} SELECT n FROM s") as weir:
        weir.send(numbers(1))
        weir.expect("n", "1")
        weir.process.send_signal(signal.SIGINT)
        assert weir.process.wait(TIMEOUT_S) == 1


def test_long_input_passes_whole_through_a_pipe():
    rows = numbers(*range(100_000))
    assert (
        output_of(f"{STDIN} SELECT count(*), sum(n) FROM s", stdin=rows) == "count,sum\n100000,4999950000\n"
    )
    table = STDIN.replace("STREAM", "TABLE")
    assert output_of(f"{table} SELECT count(*) FROM s", stdin=rows) == "count\n100000\n"


def test_standard_input_is_read_once_but_its_rows_can_be_kept():
    twice = "SELECT sum(n) FROM {0}; SELECT max(n) FROM {0}"
    assert "has been read by an earlier query" in error_of(STDIN + twice.format("s"), stdin=numbers(1, 2))
    kept = f"{STDIN} CREATE STREAM kept AS SELECT * FROM s; {twice.format('kept')}"
    assert output_of(kept, stdin=numbers(1, 2)) == "sum\n3\nmax\n2\n"


def test_one_query_may_name_standard_input_twice():
    pairs = f"{STDIN} SELECT count(*) FROM s a JOIN s b ON a.n < b.n"
    assert output_of(pairs, stdin=numbers(1, 2, 3)) == "count\n3\n"


def test_json_on_standard_input_is_not_taken_for_csv():
    create = "CREATE STREAM s (a INT, b INT) WITH (connector = 'stdin');"
    for line in ['{"a":1,"b":2}', '{"a":1}']:
        error = error_of(f"{create} SELECT * FROM s", stdin=line)
        assert "standard input, line 1" in error
        assert "format = 'json'" in error


def test_standard_streams_are_refused_where_they_are_not_the_users(server):
    sink = "CREATE SINK k WITH (connector = 'stdout') AS SELECT 1"
    assert "COPY ... FROM STDIN" in run_shell(server.url, "-c", STDIN).stderr
    assert "COPY ... FROM STDIN" in run_shell(stdin=STDIN).stderr
    assert "SUBSCRIBE" in run_shell(server.url, "-c", sink).stderr


def test_json_sink_keeps_types():
    sink = """CREATE SINK k WITH (connector = 'stdout', format = 'json') AS
              SELECT n, n > 0 AS yes, 'NaN'::DOUBLE AS nan, 'a"b' AS text, NULL::INT AS nothing,
                     '[1]'::JSONB AS list FROM s"""
    row = json.loads(output_of(STDIN + sink, stdin=numbers(1)))
    assert row == {"n": 1, "yes": True, "nan": "NaN", "text": 'a"b', "nothing": None, "list": [1]}


def test_script_ends_only_when_its_sink_has_printed_what_it_wrote():
    script = """CREATE STREAM s (n INT);
                CREATE SINK k WITH (connector = 'stdout', header = false, delimiter = ';')
                AS SELECT n, 0 FROM s;
                BEGIN; COPY s FROM STDIN; COMMIT"""
    rows = "".join(f"{n}\n" for n in range(100_000))
    assert output_of(script, stdin=rows) == rows.replace("\n", ";0\n")


def test_sink_that_cannot_write_fails_the_script():
    script = """CREATE STREAM s (n INT);
                CREATE SINK k WITH (connector = 'stdout', header = false) AS SELECT n FROM s;
                INSERT INTO s VALUES (1)"""
    with open("/dev/full", "w") as full:
        command = [BIN / "weir", "-c", script]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=TIMEOUT_S)
    assert result.returncode == 1
    assert "cannot write to standard output" in result.stderr


@pytest.mark.parametrize(
    ("load", "ending"),
    [
        (stream_of("{}", "n INT") + "SELECT count(*) FROM s", "500000"),
        (stream_of("{}", "n INT") + "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s", "VIEW"),
        (stream_of("{}", "n INT").replace("STREAM", "TABLE"), "CREATE TABLE"),
        ("CREATE STREAM s (n INT); COPY s FROM '{}' (HEADER)", "COPY 500000"),
    ],
)
def test_load_shows_progress_on_a_terminal_only(tmp_path, load, ending):
    (tmp_path / "a.csv").write_text("n\n" + "1\n" * 500_000)
    script = "SET progress_interval = '1 ms';" + load.format(tmp_path / "a.csv")
    with Terminal([BIN / "weir", "-c", script], tmp_path) as terminal:
        terminal.expect("\r\x1b[Ks: ")
        terminal.expect(" rows read (")
        last_line = terminal.expect(ending).rpartition("\r\x1b[K")[2]
        assert "rows read" not in last_line
    assert "rows read" not in run_shell("-c", script).stderr
