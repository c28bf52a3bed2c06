"""Checks an engine's full result against DuckDB's, or another's, as bags. DuckDB does the comparing."""

import csv
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import IO, Literal

from engines import Failure, duckdb_command, failure_of, weir_command, weir_view
from options import Options
from queries import Query

TOLERANCE = 1e-9
STEP_COLUMNS = {"weir_position": "BIGINT", "weir_time": "VARCHAR", "weir_diff": "INTEGER"}
CHANGELOG_COLUMNS = {"weir_diff": "INTEGER"}


def check_size(options: Options, usual: int) -> int:
    """The number of events on which to compare answers."""
    return options.check_events or (options.events if options.check else min(options.events, usual))


def result_columns(sql: str, data: Path) -> dict[str, str]:
    command = duckdb_command(f"DESCRIBE {sql}", data)
    described = subprocess.run(command, cwd=data, capture_output=True, text=True)
    if described.returncode != 0:
        raise failure_of("DuckDB", described.returncode, described.stderr)
    return {name: kind for name, kind, *_ in csv.reader(described.stdout.splitlines())}


def comparison_sql(wanted_sql: str, columns: dict[str, str], leading: dict[str, str]) -> str:
    """Reads a result, with `leading` columns in front of its own, from standard input. Gives the number of
    rows that differ, and of rows wanted.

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
        CREATE TABLE want AS {wanted_sql};
        SET preserve_insertion_order = false;
        CREATE TABLE tally AS
            SELECT {names}, sum(weir_got)::BIGINT AS weir_got, sum(weir_want)::BIGINT AS weir_want
            FROM (SELECT {names}, {"weir_diff" if leading else "1"} AS weir_got, 0 AS weir_want
                  FROM read_csv('/dev/stdin', header = false, auto_detect = false, allow_quoted_nulls = false,
                                columns = {leading | columns})
                  UNION ALL SELECT {names}, 0, 1 FROM want)
            GROUP BY ALL HAVING sum(weir_got) <> sum(weir_want);
        SELECT error('a row was retracted that had not been inserted') FROM tally WHERE weir_got < 0;
        SELECT count(*), (SELECT count(*) FROM want)
        FROM ({surplus("weir_want - weir_got")}) w
        FULL JOIN ({surplus("weir_got - weir_want")}) g ON w.weir_place = g.weir_place
        WHERE (w.weir_place = g.weir_place AND {" AND ".join(alike)}) IS NOT TRUE"""


def compare_rows(what: str, rows: IO[bytes], wanted_sql: str, data: Path, leading: dict[str, str]) -> int:
    """Compares CSV with the result of a query in DuckDB. Returns the number of rows."""
    script = comparison_sql(wanted_sql, result_columns(wanted_sql, data), leading)
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        command = duckdb_command(script, data, f"{scratch}/compare.duckdb")
        duckdb = subprocess.run(command, cwd=data, stdin=rows, capture_output=True, text=True)
    if duckdb.returncode != 0:
        raise failure_of(f"The comparison of {what}", duckdb.returncode, duckdb.stderr)
    differences, wanted = map(int, duckdb.stdout.split(","))
    if differences:
        raise Failure(f"{differences:,} rows of {what} differ from the {wanted:,} expected")
    return wanted


def compare_changelog(engine: str, changelog: Path, query: Query, data: Path) -> int:
    with changelog.open("rb") as rows:
        return compare_rows(f"{engine}'s result", rows, query.twin_sql, data, CHANGELOG_COLUMNS)


def compare_weir(
    query: Query, data: Path, form: Literal["steps", "view", "one-shot result"], threads: int = 1
) -> int:
    """Compares a subscription's net steps, a view's contents or a SELECT's rows. Returns the row count."""
    script = {
        "steps": f"COPY (SUBSCRIBE ({query.sql}) FROM START)",
        "view": f"{weir_view(query.sql)} COPY (SELECT * FROM kept)",
        "one-shot result": f"COPY ({query.sql})",
    }[form]
    command = weir_command(f"{script} TO STDOUT (FORMAT csv)", threads)
    what = f"Weir's {form} with --threads {threads}"
    leading = STEP_COLUMNS if form == "steps" else {}
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, cwd=data, stdout=subprocess.PIPE, stderr=errors) as weir,
    ):
        assert weir.stdout
        try:
            return compare_rows(what, weir.stdout, query.twin_sql, data, leading)
        finally:
            # Weir's own error explains more than the rows that are missing because of it.
            weir.stdout.close()
            if weir.wait() not in (0, -signal.SIGPIPE):
                errors.seek(0)
                raise failure_of("Weir", weir.returncode, errors.read())
