"""Command lines for Weir and DuckDB, to be run in the folder of the input files."""

import sysconfig
from pathlib import Path

from queries import INPUTS

ROOT = Path(__file__).resolve().parents[1]
WEIR = ROOT / "build/release/bin/weir"
# The program itself: the launcher that pip installs beside it would add Python's start-up to DuckDB's cost.
DUCKDB = Path(sysconfig.get_path("platlib")) / "duckdb_cli/duckdb"


def weir_command(sql: str) -> list[str]:
    streams = [
        f"CREATE STREAM {name} ({columns}, WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)"
        f" WITH (connector = 'file', path = '{name}.csv', header = false);"
        for name, columns in INPUTS.items()
    ]
    return [str(WEIR), "-c", "\n".join([*streams, sql])]


def duckdb_view(name: str) -> str:
    columns = ", ".join("{}: '{}'".format(*column.split()) for column in INPUTS[name].split(","))
    return (
        f"CREATE TEMP VIEW {name} AS"
        f" FROM read_csv('{name}.csv', header = false, auto_detect = false, columns = {{{columns}}});"
    )


def duckdb_command(sql: str, database: str = ":memory:") -> list[str]:
    script = "\n".join([*map(duckdb_view, INPUTS), sql])
    return [str(DUCKDB), "-init", "/dev/null", "-batch", "-bail", "-csv", "-noheader", database, "-c", script]
