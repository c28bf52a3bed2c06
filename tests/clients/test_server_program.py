import signal
import subprocess

import pytest

from support.programs import BIN, Server
from support.wire import SqlError


def run_server(*flags):
    return subprocess.run(
        [BIN / "weir-server", "--in-memory", *flags], capture_output=True, text=True, timeout=60
    )


def file_stream(path):
    return f"CREATE STREAM f (n INT) WITH (connector = 'file', path = '{path}')"


def test_it_says_that_data_is_in_memory_only(server):
    assert "memory only" in server.log()


def test_it_prints_its_version():
    assert run_server("--version").stdout.startswith("weir-server 0.")


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--tls-cert", "no.pem", "--tls-key", "no.key"], "no.pem"),
        (["--host", "0.0.0.0"], "loopback"),
        (["--behind-tls-proxy"], "WEIR_PASSWORD"),
        (["--set", "batch_rows"], "name=value"),
        (["--set", "no_such_setting=1"], "no_such_setting"),
        (["--file-root", "no/such/folder"], "no/such/folder"),
    ],
)
def test_it_refuses_a_flag_with_the_reason(flags, reason):
    result = run_server("--port", "0", *flags)
    assert (result.returncode, result.stdout) == (1, "")
    assert reason in result.stderr


def test_it_refuses_a_port_that_is_taken(server):
    result = run_server("--port", str(server.port))
    assert result.returncode == 1
    assert "in use" in result.stderr


def test_http_can_be_turned_off(server):
    def listening_sockets(running):
        listed = subprocess.run(["ss", "-Hltnp"], capture_output=True, text=True, check=True).stdout
        return listed.count(f"pid={running.process.pid},")

    with Server("--no-http") as without, without.connect() as connection:
        assert connection.query("SELECT 1") == [["1"]]
        assert (listening_sockets(server), listening_sockets(without)) == (2, 1)


def test_set_gives_sessions_their_default():
    with Server("--set", "timezone=Asia/Tokyo") as server, server.connect() as connection:
        assert connection.query("SHOW timezone") == [["Asia/Tokyo"]]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_with_status_0_and_clients_are_told(server, raw, stop):
    server.process.send_signal(stop)
    assert server.process.wait(60) == 0
    with pytest.raises(ConnectionError, match="57P01"):
        raw.receive()


def test_without_a_file_root_sql_reads_no_file(raw, tmp_path):
    (tmp_path / "a.csv").write_text("n\n1\n")
    with pytest.raises(SqlError, match="42501"):
        raw.query(file_stream(tmp_path / "a.csv"))


def test_sql_reads_files_below_the_file_root_and_no_others(tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    (root / "inside.csv").write_text("n\n1\n")
    (tmp_path / "outside.csv").write_text("n\n2\n")
    (root / "link.csv").symlink_to(tmp_path / "outside.csv")
    with Server("--file-root", str(root)) as server, server.connect() as connection:
        for path in (tmp_path / "outside.csv", "../outside.csv", "link.csv"):
            with pytest.raises(SqlError, match="42501"):
                connection.query(file_stream(path))
        assert connection.query(f"{file_stream('inside.csv')}; SELECT n FROM f") == [["1"]]
