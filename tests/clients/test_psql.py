import signal
import subprocess

from samples import CREATE_SAMPLES, CREATE_TOTAL, SAMPLES, SELECT_SAMPLES, insert_samples
from terminal import Terminal


def psql_command(server, *arguments):
    return ["psql", server.url, "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", *arguments]


def psql(server, script, *arguments):
    command = psql_command(server, *arguments)
    return subprocess.run(command, input=script, capture_output=True, encoding="utf-8", timeout=60)


def test_every_type_goes_in_as_a_variable_and_comes_back(server):
    variables = [f"--set=v{i}={sample.text}" for i, sample in enumerate(SAMPLES, 1)]
    insert = insert_samples(":'v{}'")
    result = psql(server, f"{CREATE_SAMPLES}; {insert}; {SELECT_SAMPLES};", *variables)
    assert (result.stderr, result.stdout) == ("", "|".join(sample.text for sample in SAMPLES) + "\n")


def test_copy_in_keeps_an_empty_string_apart_from_null(server):
    script = """CREATE TABLE t (n INT, s TEXT);
                COPY t FROM STDIN csv;\n1,""\n2,\n\\.
                SELECT n, s IS NULL FROM t ORDER BY n;"""
    assert psql(server, script).stdout == "1|f\n2|t\n"


def test_fetch_count_reads_a_result_through_a_cursor(server):
    script = "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2), (3); SELECT n FROM t ORDER BY n;"
    assert psql(server, script, "--set=FETCH_COUNT=2").stdout == "1\n2\n3\n"


def test_a_subscription_is_live_and_can_be_canceled(server, raw):
    raw.query(CREATE_TOTAL)
    command = ["stdbuf", "-oL", *psql_command(server, "-c", "COPY (SUBSCRIBE total) TO STDOUT")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as client:
        try:
            assert client.stdout.readline().endswith("\t1\t0\n")
            raw.query("INSERT INTO s VALUES (7)")
            assert client.stdout.readline().endswith("\t-1\t0\n")
            assert client.stdout.readline().endswith("\t1\t1\n")
        finally:
            client.send_signal(signal.SIGINT)
        assert "canceling statement" in client.communicate(timeout=60)[1]


def test_a_session_carries_on_after_ctrl_c(server, raw, tmp_path):
    raw.query(CREATE_TOTAL)
    with Terminal(psql_command(server), tmp_path) as terminal:
        terminal.type("COPY (SUBSCRIBE total) TO STDOUT;\n")
        terminal.expect("\t1\t0")
        terminal.type("\x03")
        terminal.expect("canceling statement")
        terminal.type("SELECT 6 * 7;\n\\q\n")
        terminal.expect("42")
        assert terminal.process.wait(60) == 0
