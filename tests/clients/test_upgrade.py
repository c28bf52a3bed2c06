"""Data folders that Weir 0.1 wrote. tests/stored/ has them, with the scripts that made them."""

import shutil
import subprocess
import time

import pytest

from support import stored
from support.programs import BIN, TIMEOUT_S, Server, run_shell
from support.stored import STORED

# What happens between the upgrade and the checks.
AFTERWARDS = {"nothing": [], "a crash": ["SELECT 1"], "a checkpoint and a crash": ["CHECKPOINT"]}


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(STORED / name, tmp_path / "data")


def go_through(server, afterwards):
    for sql in AFTERWARDS[afterwards]:
        with server.connect() as connection:
            connection.query(sql)
        server.restart()


def check_script(server, name):
    # A start does not wait for its queries, and a slow one would show its status from before the log.
    script = "SET wait_for_queries = on;\n" + (STORED / f"{name}.sql").read_text()
    result = run_shell(server.url, "--format", "csv", stdin=script)
    assert result.stdout == (STORED / f"{name}.csv").read_text(), result.stderr


def wait_for(read, expected):
    deadline = time.monotonic() + TIMEOUT_S
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.02)
    assert found == expected


def files_of(data):
    return {path.name: path.read_bytes() for path in data.iterdir()}


def refusal(data, **environment):
    """Also checks that the folder is left as it was."""
    before = files_of(data)
    command = [BIN / "weir-server", "--data", data, "--port", "0"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S, env=environment)
    assert (result.returncode, result.stdout) == (1, "")
    assert files_of(data) == before
    return result.stderr


@pytest.mark.parametrize(
    ("lanes", "threads", "afterwards"),
    [(1, 3, "nothing"), (2, 1, "nothing"), (2, 2, "a checkpoint and a crash")],
)
def test_every_operator_goes_on_from_its_state_with_no_history(copy, lanes, threads, afterwards):
    with Server(f"--threads={threads}", data=copy(f"format-1-operators-{lanes}")) as server:
        go_through(server, afterwards)
        with server.connect() as connection:
            assert (
                stored.later_steps(connection).splitlines()
                == (STORED / "operators.steps").read_text().splitlines()
            )


@pytest.mark.parametrize("afterwards", AFTERWARDS)
@pytest.mark.parametrize("name", ["format-1-log", "format-1-backup"])
def test_every_kind_of_entry_keeps_its_effect(copy, tmp_path, name, afterwards):
    stored.write_entry_files(tmp_path)
    with Server("--file-root", str(tmp_path), data=copy(name)) as server:
        go_through(server, afterwards)
        check_script(server, "check_entries")
        with (tmp_path / "followed.csv").open("a") as followed:
            followed.write("3\n")
        with server.connect() as connection:
            wait_for(lambda: connection.query("SELECT n FROM followed"), [["1"], ["2"], ["3"]])
        wait_for(
            lambda: (tmp_path / "out.csv").exists() and (tmp_path / "out.csv").read_text(), "k,x\nr,12\n"
        )


def test_only_history_files_are_kept(copy):
    data = copy("format-1")
    before = files_of(data)
    with Server(data=data):
        after = files_of(data)
    assert after["format"] == b"Weir data, format 2\n"
    assert [name for name in after if after[name] == before.get(name)] == ["history-000000000001"]
    assert [name for name in after if "." in name] == []


@pytest.mark.parametrize("has_log", [False, True])
def test_a_folder_with_nothing_in_it(tmp_path, has_log):
    (tmp_path / "format").write_text("Weir data, format 1\n")
    if has_log:
        header = (STORED / "format-1-log/log-000000000001").read_bytes()[:32]
        (tmp_path / "log-000000000001").write_bytes(header)
    with Server(data=tmp_path) as server:
        assert run_shell(server.url, "-c", "CREATE TABLE t (x INT); INSERT INTO t VALUES (1)").returncode == 0
        server.restart()
        with server.connect() as connection:
            assert connection.query("SELECT * FROM t") == [["1"]]


def test_a_log_with_no_checkpoint_before_it(copy, tmp_path):
    data = copy("format-1-log")
    (data / "checkpoint-000000000002").unlink()
    stored.write_entry_files(tmp_path)
    with Server("--file-root", str(tmp_path), data=data) as server:
        check_script(server, "check_entries")


def test_a_torn_tail_is_left_out(copy):
    data = copy("format-1-log")
    log = data / "log-000000000002"
    log.write_bytes(log.read_bytes()[:60])
    with Server(data=data) as server, server.connect() as connection:
        assert connection.query("SELECT name FROM weir.roles ORDER BY 1") == [["leaver"], ["weir"]]
        assert connection.query("SELECT * FROM copied ORDER BY 1") == [["p", "1"], ["q", "2"]]
        assert "torn tail" in server.log()


@pytest.mark.parametrize("name", ["checkpoint-000000000002", "log-000000000002", "created-*"])
def test_damage_stops_the_upgrade(copy, name):
    data = copy("format-1-log")
    path = max(data.glob(name))
    content = bytearray(path.read_bytes())
    content[100] ^= 1
    path.write_bytes(content)
    assert f'{path.name}" is damaged' in refusal(data)
    path.unlink()
    if "checkpoint" not in name:
        assert f'{path.name}" is missing' in refusal(data)


def test_a_definition_that_cannot_be_planned_stops_the_upgrade_until_it_can(copy, tmp_path):
    data = copy("format-1-log")
    zones = tmp_path / "zones"
    zones.mkdir()
    message = refusal(data, TZDIR=str(zones))
    assert "local_hours" in message and "Asia/Tokyo" in message and "left as it was" in message
    stored.write_entry_files(tmp_path)
    with Server("--file-root", str(tmp_path), data=data) as server:
        check_script(server, "check_entries")
