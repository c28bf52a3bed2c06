"""What a query costs in each engine: the CPU time and peak memory of the whole process.

Weir sends every step of its query to a blackhole sink. DuckDB hashes every column of its final result, so
that neither can skip one.
"""

import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from engines import duckdb_command, failure_of, weir_command
from queries import Query


@dataclass
class Cost:
    cpu_s: float
    peak_mib: float


def measure(engine: str, command: list[str], data: Path) -> Cost:
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("r") as peak_kib:
        # The peak of Python's own child would be at least the size of Python, from which it is forked.
        timed = ["time", "--format=%M", f"--output={peak_kib.name}", *command]
        child = subprocess.Popen(timed, cwd=data, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            output.seek(0)
            raise failure_of(engine, child.returncode, output.read())
        return Cost(usage.ru_utime + usage.ru_stime, int(peak_kib.read()) / 1024)


def measure_weir(query: Query, data: Path) -> Cost:
    return measure("Weir", weir_command(f"CREATE SINK k WITH (connector = 'blackhole') AS {query.sql}"), data)


def measure_duckdb(query: Query, data: Path) -> Cost:
    sql = f"SET threads = 1; SELECT bit_xor(hash(*COLUMNS(*))) FROM ({query.duckdb_sql})"
    return measure("DuckDB", duckdb_command(sql), data)


def summarise(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.cpu_s for cost in costs), max(cost.peak_mib for cost in costs))


def race(query: Query, data: Path, runs: int) -> tuple[Cost, Cost]:
    """The runs alternate, so that a change in the machine's load falls on both alike."""
    pairs = [(measure_weir(query, data), measure_duckdb(query, data)) for _ in range(runs)]
    return summarise([pair[0] for pair in pairs]), summarise([pair[1] for pair in pairs])
