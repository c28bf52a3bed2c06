"""Command lines for Weir and DuckDB, to be run in the folder of the input files."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

from queries import INPUTS

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/bench"
BIN = Path(os.environ.get("WEIR_BIN", ROOT / "build/release/bin")).resolve()
# The program itself: the launcher that pip installs beside it would add Python's start-up to DuckDB's cost.
DUCKDB = Path(sysconfig.get_path("platlib")) / "duckdb_cli/duckdb"


class Failure(Exception):
    """One case has failed or given a wrong answer. The others can still be run."""


def failure_of(engine: str, status: int, output: str) -> Failure:
    errors = [line for line in output.splitlines() if "error" in line.lower()]
    return Failure(f"{engine} ended with status {status}: {errors[0] if errors else output.strip()}")


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise Failure(f"{what}: {got}, where {wanted} was expected")


def weir_streams(data: Path) -> list[str]:
    return [
        f"CREATE STREAM {name} ({columns}, WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)"
        f" WITH (connector = 'file', path = '{data / name}.csv', header = false);"
        for name, columns in INPUTS.items()
    ]


def weir_command(sql: str, threads: int) -> list[str]:
    return [str(BIN / "weir"), "--threads", str(threads), "-c", "\n".join([*weir_streams(Path()), sql])]


def yields_relation(sql: str, data: Path) -> bool:
    """Otherwise the query yields a stream."""
    shell = subprocess.run(weir_command(f"EXPLAIN {sql}", 1), cwd=data, capture_output=True, text=True)
    if not (found := re.search(r"Output: a (relation|stream)", shell.stdout)):
        raise failure_of("Weir's EXPLAIN", shell.returncode, shell.stderr + shell.stdout)
    return found[1] == "relation"


def weir_view(sql: str) -> str:
    """Keeps the query's result as `kept`. The statement returns once the view has read all of its files."""
    return f"CREATE MATERIALIZED VIEW kept AS {sql};"


def duckdb_view(name: str) -> str:
    columns = ", ".join("{}: '{}'".format(*column.split()) for column in INPUTS[name].split(","))
    return (
        f"CREATE TEMP VIEW {name} AS"
        f" FROM read_csv('{name}.csv', header = false, auto_detect = false, columns = {{{columns}}});"
    )


def duckdb_command(sql: str, data: Path, database: str = ":memory:") -> list[str]:
    script = "\n".join([*(duckdb_view(name) for name in INPUTS if (data / f"{name}.csv").exists()), sql])
    return [str(DUCKDB), "-init", "/dev/null", "-batch", "-bail", "-csv", "-noheader", database, "-c", script]
