"""Measures what an event costs a pattern while few, and while many, partial matches wait on an equality."""

import argparse
import statistics
import sys

from compare import compare
from engines import Failure
from measure import measure_weir
from queries import Query
from run import generate

FEW, MANY = 1_000, 100_000
FIRST_BIDS = Query(
    "SELECT a.id, b.price FROM PATTERN (EVERY a=auction -> b=bid[auction = a.id])",
    "SELECT a.id, arg_min(b.price, b.ts) AS price"
    " FROM auction a JOIN bid b ON b.auction = a.id AND b.ts > a.ts GROUP BY a.id",
)
SAME_COLUMNS = "SELECT id, 0 FROM auction UNION ALL SELECT auction, price FROM bid"
READING = Query(SAME_COLUMNS, SAME_COLUMNS)
LINE = "{:>9} {:>13} {:>14} {:>9}  {}"


def report(events: int, runs: int) -> None:
    inputs = {waiting: generate(events, "waiting.sql", WAITING=str(waiting)) for waiting in (FEW, MANY)}
    # The runs alternate, so that a change in the machine's load falls on all alike.
    trials = [(waiting, query) for waiting in inputs for query in (FIRST_BIDS, READING)]
    rounds = [{(n, query): measure_weir(query, inputs[n]) for n, query in trials} for _ in range(runs)]
    whole_ns, net_ns = {}, {}
    print(LINE.format("waiting", "ns an event", "less reading", "peak MiB", "result"))
    for waiting, data in inputs.items():
        whole_ns[waiting], reading_ns = (
            statistics.median(costs[waiting, query].cpu_s for costs in rounds) * 1e9 / events
            for query in (FIRST_BIDS, READING)
        )
        net_ns[waiting] = whole_ns[waiting] - reading_ns
        peak_mib = max(costs[waiting, FIRST_BIDS].peak_mib for costs in rounds)
        figures = (f"{figure:,.0f}" for figure in (waiting, whole_ns[waiting], net_ns[waiting], peak_mib))
        print(LINE.format(*figures, f"{compare(FIRST_BIDS, data, as_steps=True):,} rows, the same"))
    ratios = (f"{cost[MANY] / cost[FEW]:.2f}" for cost in (whole_ns, net_ns))
    print(LINE.format("ratio", *ratios, "", "").rstrip())


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench --waiting", description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000, help="10 million")
    parser.add_argument("--runs", type=int, default=3, help="of each size; the median counts")
    args = parser.parse_args()
    if args.events < 5 * MANY or args.runs < 1:
        parser.error(f"--events must be at least {5 * MANY}, and --runs at least 1")
    try:
        report(args.events, args.runs)
    except Failure as failure:
        print(f"FAILED: {failure}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
