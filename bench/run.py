"""Measures continuous queries in Weir beside the same queries in DuckDB, one thread each, on the same files.

Weir sends every step of its query to a blackhole sink. DuckDB hashes every column of its final result, so
that neither can skip one. The cost is the CPU time of the whole process, start-up included.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from compare import check_results
from engines import DUCKDB, ROOT, duckdb_command, weir_command
from queries import QUERIES, Query

COLUMNS = "{:<6} {:>11} {:>16} {:>18} {:>6} {:>9} {:>11}  {}"


@dataclass
class Cost:
    cpu_s: float
    peak_mib: float


def generate(events: int) -> Path:
    """The folder of the input files, which are made once for each size."""
    data = ROOT / f"build/bench/{events}"
    if not data.exists():
        print(f"generating {events:,} events in {data}", file=sys.stderr)
        # An interrupted run must not leave files that pass for whole ones.
        partial = data.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        command = [str(DUCKDB), "-bail", "-f", str(ROOT / "bench/generate.sql")]
        subprocess.run(command, cwd=partial, env={**os.environ, "EVENTS": str(events)}, check=True)
        partial.rename(data)
    return data


def count_rows(path: Path) -> int:
    """Also brings the file into the page cache."""
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def measure(command: list[str], data: Path) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        child = subprocess.Popen(command, cwd=data, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            output.seek(0)
            raise SystemExit(f"{command[0]} ended with status {child.returncode}:\n{output.read()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def summarise(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.cpu_s for cost in costs), max(cost.peak_mib for cost in costs))


def race(query: Query, data: Path, runs: int) -> tuple[Cost, Cost]:
    """The runs alternate, so that a change in the machine's load falls on both alike."""
    weir = weir_command(f"CREATE SINK k WITH (connector = 'blackhole') AS {query.sql}")
    duckdb = duckdb_command(f"SET threads = 1; SELECT bit_xor(hash(*COLUMNS(*))) FROM ({query.duckdb_sql})")
    pairs = [(measure(weir, data), measure(duckdb, data)) for _ in range(runs)]
    return summarise([pair[0] for pair in pairs]), summarise([pair[1] for pair in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("queries", nargs="*", metavar="QUERY", help=f"any of {', '.join(QUERIES)}")
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=5, help="of each engine; the median counts")
    parser.add_argument("--no-check", action="store_true", help="do not compare the results")
    args = parser.parse_args()
    if unknown := set(args.queries) - set(QUERIES):
        parser.error(f"there is no query {min(unknown)}; there are {', '.join(QUERIES)}")
    if args.events < 1 or args.runs < 1:
        parser.error("--events and --runs must be positive")

    data = generate(args.events)
    headings = "query", "rows in", "Weir rows/CPU-s", "DuckDB rows/CPU-s", "ratio", "Weir MiB", "DuckDB MiB"
    print(COLUMNS.format(*headings, "result"), flush=True)
    for name in args.queries or QUERIES:
        query = QUERIES[name]
        rows = sum(count_rows(data / f"{table}.csv") for table in query.reads)
        weir, duckdb = race(query, data, args.runs)
        result = "not compared" if args.no_check else f"{check_results(query, data):,} rows, the same"
        rates = (f"{rows / cost.cpu_s:,.0f}" for cost in (weir, duckdb))
        peaks = (f"{cost.peak_mib:.0f}" for cost in (weir, duckdb))
        ratio = f"{duckdb.cpu_s / weir.cpu_s:.2f}"
        print(COLUMNS.format(name, f"{rows:,}", *rates, ratio, *peaks, result), flush=True)


if __name__ == "__main__":
    main()
