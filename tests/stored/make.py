"""Makes stored data with Weir 0.1, and records what that release does with it next.

From the repository's root, with WEIR_BIN naming the release's bin folder:
    PYTHONPATH=tests python3 tests/stored/make.py folders    # format-1-{operators-*,log,backup}
    PYTHONPATH=tests python3 tests/stored/make.py shards     # shards-1-queries.json.gz
"""

import gzip
import json
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from support import stored
from support.libweir import Plan, Team
from support.programs import Server, run_shell
from support.stored import STORED
from support.wire import Connection


def run(connection: Connection, statements: list[str]) -> None:
    for sql in statements:
        connection.query(sql)


def create_view(connection: Connection, name: str, query: str) -> None:
    """Its columns are numbered, since a query may give several the same name."""
    connection.send(b"Q", f"SUBSCRIBE ({query}) UNTIL NOW\0".encode())
    described = dict(connection.receive_until(b"Z")).get(b"T")
    assert described, query
    columns = ", ".join(f"c{n}" for n in range(3, int.from_bytes(described[:2])))
    connection.query(f"CREATE MATERIALIZED VIEW {name} ({columns}) WITH (retention = '0') AS {query}")


def keep(data: Path, name: str) -> None:
    assert (data / "format").read_text() == "Weir data, format 1\n", "WEIR_BIN must name Weir 0.1"
    shutil.rmtree(STORED / name, ignore_errors=True)
    shutil.copytree(data, STORED / name)
    for log in (STORED / name).glob("log-*"):
        log.write_bytes(log.read_bytes().rstrip(b"\0") + bytes(16))  # most of it is room for later entries


def make_operators(lanes: int, scratch: Path) -> str:
    data = scratch / f"operators-{lanes}"
    with Server(f"--threads={lanes}", data=data) as server:
        with server.connect() as connection:
            run(connection, stored.statements_in(stored.OPERATOR_INPUTS))
            for name, query in stored.operator_views().items():
                create_view(connection, name, query)
            run(connection, [*stored.writes(stored.SAVED_ROUNDS), "CHECKPOINT"])
            run(connection, list(stored.writes(stored.LOGGED_ROUNDS)))
        server.crash()
        for needless in [*data.glob("created-*"), data / "log-000000000001"]:
            needless.unlink()
        keep(data, f"format-1-operators-{lanes}")
        server.start()
        with server.connect() as connection:
            return stored.later_steps(connection)


def make_entries(scratch: Path) -> None:
    stored.write_entry_files(scratch)
    (scratch / "removed.csv").write_text("n\n8\n9\n")
    with Server("--threads=2", "--file-root", str(scratch), data=scratch / "entries") as server:
        with server.connect() as connection:
            run(connection, stored.statements_in((STORED / "entries.sql").read_text()))
            time.sleep(2)  # for the connectors
        server.kill()
        keep(scratch / "entries", "format-1-log")
        server.start()
        with server.connect() as connection:
            connection.query("BACKUP TO 'backup'")
        keep(scratch / "backup", "format-1-backup")
        result = run_shell(server.url, "--format", "csv", "-f", str(STORED / "check_entries.sql"))
    assert result.returncode == 0, result.stderr
    (STORED / "check_entries.csv").write_text(result.stdout)


def make_shards() -> None:
    saved = {}
    for query, splits in stored.SHARD_QUERIES.items():
        team = Team(Plan(stored.SHARD_INPUTS + query, splits=splits), 2)
        team.push("s", stored.shard_rows(0, 17))
        shards = {number: state.hex() for number, state in team.save().items()}
        saved[query] = {"result": team.result.decode(), "shards": shards}
    (STORED / "shards-1-queries.json.gz").write_bytes(gzip.compress(json.dumps(saved).encode(), mtime=0))


def make_folders() -> None:
    with TemporaryDirectory() as scratch:
        (steps,) = {make_operators(lanes, Path(scratch)) for lanes in (1, 2)}
        (STORED / "operators.steps").write_text(steps)
        make_entries(Path(scratch))


if __name__ == "__main__":
    {"folders": make_folders, "shards": make_shards}[sys.argv[1]]()
