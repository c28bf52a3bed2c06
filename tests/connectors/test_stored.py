import shutil

from helpers import Receiver, wait_for
from support.programs import ROOT, Server, run_shell

STORED = ROOT / "tests/stored"


def test_a_folder_with_sketches_and_connectors_opens(tmp_path, monkeypatch):
    """The folder is what tests/stored/make_connectors.sql left after kill -9. It must never be made again."""
    shutil.copytree(STORED / "format-1-connectors", tmp_path / "data")
    (tmp_path / "in.csv").write_text("n\n1\n2\n3\n")
    monkeypatch.delenv("STORED_BROKERS", raising=False)
    with Receiver() as receiver:
        monkeypatch.setenv("STORED_HOOK", receiver.url)
        with Server("--file-root", str(tmp_path), data=tmp_path / "data") as server, server.connect() as sql:
            result = run_shell(server.url, "--format", "csv", "-f", str(STORED / "check_connectors.sql"))
            wait_for(lambda: sql.query("SELECT n FROM lines"), [["1"], ["2"], ["3"]])
            wait_for(receiver.taken, [{"x": 7}] * 4)
    assert result.stdout == (STORED / "check_connectors.csv").read_text(), result.stderr
    assert (tmp_path / "out.csv").read_text() == "x\n7\n"
