"""Measures continuous queries in Weir beside the same queries in DuckDB, one thread each, on the same files,
and compares their answers. A query that fails is reported, and the exit status is then 1.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from compare import compare
from engines import DUCKDB, ROOT, Failure
from measure import measure_weir, race
from queries import QUERIES, USUAL, Query

FIGURES = "{:>11} {:>16} {:>18} {:>6} {:>9} {:>7} {:>11}  "
HEADINGS = "rows in", "Weir rows/CPU-s", "DuckDB rows/CPU-s", "ratio", "Weir MiB", "growth", "DuckDB MiB"


def generate(events: int, script: str = "generate.sql", **settings: str) -> Path:
    """The folder of the input files, which are made once for each size."""
    data = ROOT / "build/bench" / "-".join([str(events), *settings.values()])
    if not data.exists():
        print(f"generating {events:,} events in {data}", file=sys.stderr)
        # An interrupted run must not leave files that pass for whole ones.
        partial = data.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        command = [str(DUCKDB), "-bail", "-f", str(ROOT / "bench" / script)]
        subprocess.run(
            command, cwd=partial, env={**os.environ, **settings, "EVENTS": str(events)}, check=True
        )
        partial.rename(data)
    return data


def count_rows(path: Path) -> int:
    """Also brings the file into the page cache."""
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def figures(query: Query, events: int, runs: int) -> str:
    """The growth is Weir's peak memory over its peak on a tenth of the events."""
    data = generate(events)
    rows = sum(count_rows(data / f"{name}.csv") for name in query.reads)
    weir, duckdb = race(query, data, runs)
    growth = weir.peak_mib / measure_weir(query, generate(events // 10)).peak_mib
    return FIGURES.format(
        f"{rows:,}",
        f"{rows / weir.cpu_s:,.0f}",
        f"{rows / duckdb.cpu_s:,.0f}",
        f"{duckdb.cpu_s / weir.cpu_s:.2f}",
        f"{weir.peak_mib:.0f}",
        f"{growth:.2f}",
        f"{duckdb.peak_mib:.0f}",
    )


def run_query(name: str, args: argparse.Namespace) -> bool:
    """Prints the query's line, and returns whether it succeeded."""
    query = QUERIES[name]
    line = f"{name:<6}"
    try:
        if args.check:
            compare(query, generate(args.events), as_steps=False)
        else:
            line += figures(query, args.events, args.runs)
        if args.no_check:
            line += "not compared"
        else:
            line += f"{compare(query, generate(args.events), as_steps=True):,} rows, the same"
    except Failure as failure:
        print(f"{line}FAILED: {failure}", flush=True)
        return False
    print(line, flush=True)
    return True


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("queries", nargs="*", metavar="QUERY", help=f"all, or any of {', '.join(QUERIES)}")
    parser.add_argument("--events", type=int, help="10 million; with --check, 1 million")
    parser.add_argument("--runs", type=int, default=3, help="of each engine; the median counts")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--check", action="store_true", help="only compare the results, also as one-shot queries"
    )
    mode.add_argument("--no-check", action="store_true", help="only measure")
    args = parser.parse_args()
    if "all" in args.queries or (args.check and not args.queries):
        args.queries = list(QUERIES)
    if unknown := set(args.queries) - set(QUERIES):
        parser.error(f"there is no query {min(unknown)}; there are {', '.join(QUERIES)}")
    if args.events is None:
        args.events = 1_000_000 if args.check else 10_000_000
    if args.events < 100 or args.runs < 1:
        parser.error("--events must be at least 100, and --runs at least 1")
    return args


def main() -> int:
    args = read_arguments()
    generate(args.events)
    print("query " + ("" if args.check else FIGURES.format(*HEADINGS)) + "result", flush=True)
    failed = [name for name in args.queries or USUAL if not run_query(name, args)]
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
