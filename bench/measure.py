"""What a query costs in Weir's shell and in DuckDB: the time and peak memory of the whole process."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from engines import duckdb_command, failure_of, weir_command, weir_view
from queries import Query


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_mib: float


def measure(engine: str, command: list[str], data: Path) -> Cost:
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("r") as peak_kib:
        # The peak of Python's own child would be at least the size of Python, from which it is forked.
        timed = ["time", "--format=%M", f"--output={peak_kib.name}", *command]
        started = time.perf_counter()
        child = subprocess.Popen(timed, cwd=data, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            output.seek(0)
            raise failure_of(engine, child.returncode, output.read())
        return Cost(usage.ru_utime + usage.ru_stime, wall_s, int(peak_kib.read()) / 1024)


def measure_weir(query: Query, data: Path, threads: int = 1) -> Cost:
    """Computes every column of every step, and discards it."""
    sink = f"CREATE SINK k WITH (connector = 'blackhole') AS {query.sql}"
    return measure("Weir", weir_command(sink, threads), data)


def measure_weir_view(query: Query, data: Path) -> Cost:
    """Keeps the result up to date in a materialized view."""
    # The cast fails with the status as its error, so a view that has work left cannot pass for a quick one.
    is_finished = "SELECT nullif(status, 'finished')::INT FROM weir.queries"
    return measure("Weir", weir_command(weir_view(query.sql) + is_finished, 1), data)


def measure_duckdb_table(query: Query, data: Path) -> Cost:
    """Keeps the final result in a table in memory."""
    sql = f"SET threads = 1; CREATE TABLE kept AS {query.twin_sql}"
    return measure("DuckDB", duckdb_command(sql, data), data)


def measure_duckdb(query: Query, data: Path) -> Cost:
    """Hashes every column of the final result, so that DuckDB can skip none, and keeps nothing."""
    sql = f"SET threads = 1; SELECT bit_xor(hash(*COLUMNS(*))) FROM ({query.twin_sql})"
    return measure("DuckDB", duckdb_command(sql, data), data)


def summarise(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.cpu_s for cost in costs),
        statistics.median(cost.wall_s for cost in costs),
        max(cost.peak_mib for cost in costs),
    )
