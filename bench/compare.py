"""Checks Weir's full result against DuckDB's, as bags. DuckDB does the comparing."""

import csv
import subprocess
import tempfile
from pathlib import Path

from engines import Failure, duckdb_command, failure_of, weir_command
from queries import Query

TOLERANCE = 1e-9
STEP_COLUMNS = {"weir_position": "BIGINT", "weir_time": "VARCHAR", "weir_diff": "INTEGER"}


def result_columns(query: Query, data: Path) -> dict[str, str]:
    command = duckdb_command(f"DESCRIBE {query.duckdb_sql}")
    described = subprocess.run(command, cwd=data, capture_output=True, text=True)
    if described.returncode != 0:
        raise failure_of("DuckDB", described.returncode, described.stderr)
    return {name: kind for name, kind, *_ in csv.reader(described.stdout.splitlines())}


def comparison_sql(query: Query, columns: dict[str, str], as_steps: bool) -> str:
    """Reads Weir's result from standard input. Gives the number of rows that differ, and of DuckDB's rows.

    Rows without an exact match are sorted and paired, and a pair may differ a little in its floats.
    """
    floats = [f'"{name}"' for name, kind in columns.items() if kind in ("DOUBLE", "FLOAT")]
    exact = [f'"{name}"' for name in columns if f'"{name}"' not in floats]
    names = ", ".join(exact + floats)
    alike = [f"w.{name} IS NOT DISTINCT FROM g.{name}" for name in exact]
    alike += [
        f"(w.{name} IS NOT DISTINCT FROM g.{name} OR abs(w.{name} - g.{name}) <= {TOLERANCE} * abs(w.{name}))"
        for name in floats
    ]

    def surplus(copies: str) -> str:
        return f"""SELECT {names}, row_number() OVER (ORDER BY {names}) AS weir_place
                   FROM (SELECT {names}, unnest(range({copies})) FROM tally WHERE {copies} > 0)"""

    return f"""
        SET memory_limit = '2GB';
        CREATE TABLE want AS {query.duckdb_sql};
        SET preserve_insertion_order = false;
        CREATE TABLE tally AS
            SELECT {names}, sum(weir_got)::BIGINT AS weir_got, sum(weir_want)::BIGINT AS weir_want
            FROM (SELECT {names}, {"weir_diff" if as_steps else "1"} AS weir_got, 0 AS weir_want
                  FROM read_csv('/dev/stdin', header = false, auto_detect = false, allow_quoted_nulls = false,
                                columns = {STEP_COLUMNS | columns if as_steps else columns})
                  UNION ALL SELECT {names}, 0, 1 FROM want)
            GROUP BY ALL HAVING sum(weir_got) <> sum(weir_want);
        SELECT error('Weir retracted a row that it had not inserted') FROM tally WHERE weir_got < 0;
        SELECT count(*), (SELECT count(*) FROM want)
        FROM ({surplus("weir_want - weir_got")}) w
        FULL JOIN ({surplus("weir_got - weir_want")}) g ON w.weir_place = g.weir_place
        WHERE (w.weir_place = g.weir_place AND {" AND ".join(alike)}) IS NOT TRUE"""


def compare(query: Query, data: Path, *, as_steps: bool) -> int:
    """Compares the net of the continuous query's steps, or else the one-shot result. Returns its size."""
    statement = f"SUBSCRIBE ({query.sql}) FROM START" if as_steps else query.sql
    copy_out = weir_command(f"COPY ({statement}) TO STDOUT (FORMAT csv)")
    script = comparison_sql(query, result_columns(query, data), as_steps)
    with tempfile.TemporaryDirectory(dir=data) as scratch, tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(copy_out, cwd=data, stdout=subprocess.PIPE, stderr=errors) as weir:
            command = duckdb_command(script, f"{scratch}/compare.duckdb")
            duckdb = subprocess.run(command, cwd=data, stdin=weir.stdout, capture_output=True, text=True)
        if duckdb.returncode != 0:
            raise failure_of("The comparison", duckdb.returncode, duckdb.stderr)
        if weir.returncode != 0:
            errors.seek(0)
            raise failure_of("Weir", weir.returncode, errors.read())
    differences, rows = map(int, duckdb.stdout.split(","))
    if differences:
        kind = "continuous" if as_steps else "one-shot"
        raise Failure(f"{differences:,} rows of the {kind} result differ from DuckDB's {rows:,}")
    return rows
