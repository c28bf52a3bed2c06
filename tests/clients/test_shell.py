import json
import signal
import subprocess

import pytest

from samples import CREATE_TOTAL
from support.programs import BIN, run_shell
from terminal import Terminal

MIXED = """SELECT 1.50 AS n, '' AS empty, NULL::TEXT AS missing,
                  'a,"b"' AS text, true AS yes, '[1]'::JSONB AS j"""


def csv_of(*arguments, **options):
    result = run_shell("--format", "csv", *arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def start_shell(*arguments):
    pipe = subprocess.PIPE
    return subprocess.Popen([BIN / "weir", *arguments], stdin=pipe, stdout=pipe, stderr=pipe, text=True)


def test_a_table_is_aligned():
    result = run_shell("-c", "SELECT * FROM (VALUES (1, 'a'), (100, NULL)) v (n, name) ORDER BY n")
    assert result.stdout == "   n | name\n-----+------\n   1 | a\n 100 | NULL\n(2 rows)\n\n"


def test_csv_is_exact():
    assert csv_of("-c", MIXED) == 'n,empty,missing,text,yes,j\n1.50,"",,"a,""b""",t,[1]\n'


def test_json_values_have_their_types():
    row = json.loads(run_shell("--format", "json", "-c", MIXED).stdout)
    assert row == {"n": 1.5, "empty": "", "missing": None, "text": 'a,"b"', "yes": True, "j": [1]}


def test_commands_and_files_run_in_the_order_given(tmp_path):
    (tmp_path / "b.sql").write_text("SELECT 2 AS b;\n\\i c.sql\n")
    (tmp_path / "c.sql").write_text("SELECT 3 AS c")
    printed = csv_of("-c", "SELECT 1 AS a", "-f", "b.sql", "-c", "SELECT 4 AS d", cwd=tmp_path)
    assert printed.split() == ["a", "1", "b", "2", "c", "3", "d", "4"]


@pytest.mark.parametrize("first", ["SELECT 1 AS a;", "-- note\r\nSELECT 1 AS a;", "\\i a.sql"])
def test_a_script_may_begin_with_a_byte_order_mark(tmp_path, first):
    (tmp_path / "a.sql").write_text("SELECT 1 AS a")
    (tmp_path / "b.sql").write_text(first + "\r\n", encoding="utf-8-sig")
    assert csv_of("-f", "b.sql", cwd=tmp_path) == "a\n1\n"


def test_a_failed_statement_ends_a_script_and_is_pointed_at():
    result = run_shell("--format", "csv", stdin="SELECT 1 AS a;\nSELECT 2,\n  oops;\nSELECT 3;\n")
    assert (result.returncode, result.stdout) == (1, "a\n1\n")
    assert "  line 3:   oops;\n            ^\n" in result.stderr


def test_quit_ends_a_script_with_success():
    assert csv_of("-c", "\\q", "-c", "SELECT 1 / 0") == ""


def test_a_script_that_includes_itself_fails(tmp_path):
    (tmp_path / "a.sql").write_text("\\i a.sql\n")
    result = run_shell("-f", "a.sql", cwd=tmp_path)
    assert result.returncode == 1
    assert "deep" in result.stderr


def test_copy_reads_data_from_the_script_or_from_standard_input():
    create, load, total = "CREATE TABLE t (n INT)", "COPY t FROM STDIN", "SELECT sum(n) AS s FROM t"
    assert csv_of(stdin=f"{create};\n{load};\n1\n2\n\\.\n{total};") == "s\n3\n"
    assert csv_of("-c", create, "-c", load, "-c", total, stdin="1\n2\n") == "s\n3\n"


def test_a_bad_row_ends_a_copy_whose_input_is_still_open():
    with start_shell("-c", "CREATE STREAM s (n INT); COPY s FROM STDIN") as shell:
        shell.stdin.write("1\nx\n")
        shell.stdin.flush()
        assert shell.wait(60) == 1
        assert "line 2" in shell.stderr.read()


def test_backslash_copy_writes_what_it_read(server, tmp_path):
    rows = '1,""\n2,\n3,"a\nb"\n'
    (tmp_path / "in put.csv").write_text(rows)
    script = """CREATE TABLE t (n INT, s TEXT);
                \\copy t (n, s) from 'in put.csv' (FORMAT csv)
                \\copy (SELECT * FROM t ORDER BY n) to out.csv csv"""
    csv_of(server.url, stdin=script, cwd=tmp_path)
    assert (tmp_path / "out.csv").read_text() == rows


def test_backslash_d_lists_objects_and_describes_one():
    create = "CREATE STREAM s (amount INT); CREATE TABLE t (n INT)"
    assert csv_of("-c", create, "-c", "\\d") == "name,kind\ns,stream\nt,table\n"
    assert "amount,integer" in csv_of("-c", create, "-c", "\\d s")


def test_timing_goes_to_standard_error():
    result = run_shell("-c", "\\timing", "-c", "SELECT 1")
    assert "Time: " in result.stderr
    assert "Time: " not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--data", "d", "postgres://127.0.0.1"], "in this process"),
        (["a.sql"], "-f"),
        (["-f", "none.sql"], "none.sql"),
        (["-c", "\\x"], "\\?"),
    ],
)
def test_a_mistake_fails_with_the_reason(arguments, reason):
    result = run_shell(*arguments)
    assert result.returncode == 1
    assert reason in result.stderr


@pytest.mark.parametrize("output_format", ["table", "csv", "json"])
def test_a_subscription_prints_into_a_pipe_as_it_goes(server, raw, output_format):
    raw.query("CREATE TABLE t (word TEXT); INSERT INTO t VALUES ('first')")
    with start_shell(server.url, "--format", output_format, "-c", "SUBSCRIBE t") as shell:
        try:
            assert any("first" in line for line in shell.stdout)
            raw.query("INSERT INTO t VALUES ('later')")
            assert "later" in shell.stdout.readline()
        finally:
            shell.send_signal(signal.SIGINT)
        assert shell.wait(60) == 1


def test_the_demo_shows_changes_under_one_heading_and_ends_by_itself():
    result = run_shell("-f", "examples/demo.sql")
    assert result.returncode == 0, result.stderr
    diffs = [line.split("|")[2].strip() for line in result.stdout.splitlines() if "|" in line]
    assert diffs[0] == "weir_diff"
    assert set(diffs[1:]) == {"1", "-1"}


@pytest.mark.parametrize("is_terminated", [False, True])
def test_the_embedded_server_is_private_and_leaves_nothing_behind(tmp_path, monkeypatch, is_terminated):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with start_shell("--format", "csv") as shell:
        shell.stdin.write("SELECT 1 AS a;\n")
        shell.stdin.flush()
        assert shell.stdout.readline() == "a\n"
        assert [folder.stat().st_mode & 0o777 for folder in tmp_path.iterdir()] == [0o700]
        if is_terminated:
            shell.terminate()
            assert shell.wait(60) == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_ends_the_query_or_the_line_and_not_the_shell(tmp_path):
    with Terminal([BIN / "weir"], tmp_path) as terminal:
        terminal.expect("weir> ")
        terminal.type(f"{CREATE_TOTAL}; SUBSCRIBE total;\n")
        terminal.expect("(1 row)")
        terminal.type("\x03")
        terminal.expect("57014")
        terminal.expect("weir> ")
        terminal.type("SELECT 'unfinished")
        terminal.expect("unfinished")
        terminal.type("\x03")
        terminal.expect("weir> ")
        terminal.type("SELECT 6 * 7;\n")
        terminal.expect("42")
        terminal.expect("weir> ")
        terminal.type("\\q\n")
        assert terminal.process.wait(60) == 0


def test_history_recalls_a_whole_statement_in_a_later_session(tmp_path):
    for keys in ("SELECT 6\n* 7;\n", "\x1b[A\n"):
        with Terminal([BIN / "weir"], tmp_path) as terminal:
            terminal.expect("weir> ")
            terminal.type(keys)
            assert "error" not in terminal.expect("42")
            terminal.expect("weir> ")


def test_the_history_file_gets_no_secret(tmp_path):
    statements = [
        "CREATE ROLE guest LOGIN PASSWORD\n'first secret';",
        "CREATE SINK k AS TABLE absent WITH (connector = 'webhook', url = 'https://example.com/second-secret');",
        "CREATE ROLL mistyped PASSWORD 'third secret';",
        "SELECT 6 * 7, 'plain';",
    ]
    with Terminal([BIN / "weir"], tmp_path) as terminal:
        for statement in statements:
            terminal.expect("weir> ")
            terminal.type(statement + "\n")
        terminal.expect("42")
        terminal.expect("weir> ")
    saved = (tmp_path / ".weir_history").read_text()
    assert "secret" not in saved and saved.count("***") == 3 and "plain" in saved.splitlines()[-1]
    with Terminal([BIN / "weir"], tmp_path) as terminal:
        terminal.expect("weir> ")
        terminal.type("\x1b[A" * 4 + "\n")
        terminal.expect("stands for a password that has been hidden")


def test_tab_completes_keywords_objects_and_columns(tmp_path):
    with Terminal([BIN / "weir"], tmp_path) as terminal:
        terminal.expect("weir> ")
        terminal.type('CREATE TABLE "Big Cities" (population INT, postcode TEXT); BEGIN;\n')
        terminal.expect("BEGIN\r\n")
        for keys, shown in [
            ("ins\t", "ert "),
            ("INTO b\t", 'Cities" '),
            ("(po\t", "population  postcode"),
            ("p\t", "ulation "),
            (") VALUES (6 * 7) RETURN\t", "RETURNING  RETURNS"),
            ("ING *; SELECT * FROM weir.rol\t", "es "),
        ]:
            terminal.type(keys)
            terminal.expect(shown)
        terminal.type(";\n")
        terminal.expect("42")
        assert "error" not in terminal.expect("has_password")


def test_tab_completes_names_in_other_schemas(tmp_path):
    with Terminal([BIN / "weir"], tmp_path) as terminal:
        terminal.expect("weir> ")
        terminal.type("CREATE SCHEMA shop; CREATE TABLE shop.items (quantity INT);\n")
        terminal.expect("CREATE TABLE\r\n")
        for keys, shown in [("SELECT * FROM shop.i\t", "tems "), ("WHERE quan\t", "tity ")]:
            terminal.type(keys)
            terminal.expect(shown)


def test_a_relation_is_redrawn_in_place_on_a_terminal(server, raw, tmp_path):
    raw.query("CREATE TABLE t (n INT); INSERT INTO t SELECT * FROM generate_series(1, 100)")
    with Terminal([BIN / "weir", server.url, "-c", "SUBSCRIBE t"], tmp_path) as terminal:
        assert terminal.expect("(19 of 100 rows)").split()[-3:] == ["17", "18", "19"]
        raw.query("DELETE FROM t WHERE n NOT IN (9, 10)")
        terminal.expect("\x1b[22A")
        assert terminal.expect("(2 rows)").split()[-2:] == ["9", "10"]
        raw.query("DROP TABLE t")
        terminal.expect("\x1b[1;31merror")


def test_each_statement_has_help():
    listed = [line[:28].strip() for line in run_shell("-c", r"\h").stderr.splitlines()]
    assert "CREATE STREAM" in listed
    helped = run_shell(*(part for name in listed for part in ("-c", rf"\h {name.lower()}")))
    assert all(f"{name}: " in helped.stderr for name in listed)
    assert "REVOKE {" in run_shell("-c", r"\h revoke").stderr
    unknown = run_shell("-c", r"\h vacuum")
    assert (unknown.returncode, unknown.stderr[:7]) == (1, "error: ")
