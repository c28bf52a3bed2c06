"""Checks Weir's full result against DuckDB's, as bags. DuckDB does the comparing."""

import csv
import subprocess
import tempfile
from pathlib import Path

from engines import duckdb_command, weir_command
from queries import Query

TOLERANCE = 1e-9
LOAD = "FROM '/dev/stdin' (FORMAT csv, HEADER false, AUTO_DETECT false, ALLOW_QUOTED_NULLS false)"

LOAD_ROWS = f"CREATE TABLE got AS FROM want LIMIT 0; COPY got {LOAD};"
# A row that is retracted more often than it was inserted is an error of its own.
LOAD_STEPS = f"""
    CREATE TABLE steps AS
        SELECT 0::BIGINT AS weir_position, '' AS weir_time, 0 AS weir_diff, * FROM want LIMIT 0;
    COPY steps {LOAD};
    CREATE TABLE got AS
        SELECT * EXCLUDE (weir_net, weir_copy)
        FROM (SELECT *, unnest(range(if(weir_net < 0, error('retracted too often'), weir_net))) AS weir_copy
              FROM (SELECT * EXCLUDE (weir_position, weir_time, weir_diff), sum(weir_diff)::BIGINT AS weir_net
                    FROM steps GROUP BY ALL HAVING weir_net <> 0));"""


def count_differences_sql(columns: dict[str, str]) -> str:
    """Rows without an exact match are sorted and paired, and a pair may differ a little in its floats."""
    floats = [f'"{name}"' for name, kind in columns.items() if kind in ("DOUBLE", "FLOAT")]
    exact = [f'"{name}"' for name in columns if f'"{name}"' not in floats]
    alike = [f"w.{name} IS NOT DISTINCT FROM g.{name}" for name in exact]
    alike += [
        f"(w.{name} IS NOT DISTINCT FROM g.{name} OR abs(w.{name} - g.{name}) <= {TOLERANCE} * abs(w.{name}))"
        for name in floats
    ]
    numbered = f"SELECT *, row_number() OVER (ORDER BY {', '.join(exact + floats)}) AS weir_place"
    return f"""
        SELECT count(*), (SELECT count(*) FROM want)
        FROM ({numbered} FROM (FROM want EXCEPT ALL FROM got)) w
        FULL JOIN ({numbered} FROM (FROM got EXCEPT ALL FROM want)) g ON w.weir_place = g.weir_place
        WHERE (w.weir_place = g.weir_place AND {" AND ".join(alike)}) IS NOT TRUE"""


def compare(query: Query, statement: str, load: str, data: Path) -> int:
    """Pipes what `statement` gives into DuckDB. Returns the number of rows, or exits if they differ."""
    described = subprocess.check_output(duckdb_command(f"DESCRIBE {query.duckdb_sql}"), cwd=data, text=True)
    columns = {name: kind for name, kind, *_ in csv.reader(described.splitlines())}
    script = f"""SET memory_limit = '2GB'; SET preserve_insertion_order = true;
                 CREATE TABLE want AS {query.duckdb_sql}; SET preserve_insertion_order = false;
                 {load} {count_differences_sql(columns)}"""
    copy_out = weir_command(f"COPY ({statement}) TO STDOUT (FORMAT csv)")
    with (
        tempfile.TemporaryDirectory(dir=data) as scratch,
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(copy_out, cwd=data, stdout=subprocess.PIPE, stderr=errors) as weir,
    ):
        command = duckdb_command(script, f"{scratch}/compare.duckdb")
        answer = subprocess.check_output(command, cwd=data, stdin=weir.stdout, text=True)
        if weir.wait() != 0:
            errors.seek(0)
            raise SystemExit(f"Weir failed:\n{errors.read()}")
    differences, rows = map(int, answer.split(","))
    if differences:
        raise SystemExit(f"{differences} rows differ from DuckDB's {rows} for:\n{statement}")
    return rows


def check_results(query: Query, data: Path) -> int:
    """Compares the one-shot result and, for a relation, the net of the continuous query's steps."""
    if query.is_relation:
        compare(query, f"SUBSCRIBE ({query.sql}) FROM START", LOAD_STEPS, data)
    return compare(query, query.sql, LOAD_ROWS, data)
