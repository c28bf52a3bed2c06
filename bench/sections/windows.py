"""What a row costs in a large sliding window and in a small one, once the window is full."""

from data import NUMBERS, first_lines, numbers
from options import Options
from section import Figures, Section, Table, medians, number
from server import KEEP_ALL, Server

AGGREGATES = {"min": "min(v)", "max": "max(v)", "sum": "sum(v)", "distinct": "count(DISTINCT v)"}


def measure(case: str, options: Options, figures: Figures) -> None:
    rows, large = options.events // 2, options.events // 10
    small = max(large // 100, 1)
    csv = numbers(rows)
    with Server() as server:
        client = server.connect()
        for stream, count in {"whole": rows, "head": large}.items():
            client.query(f"CREATE STREAM {stream} ({NUMBERS}) {KEEP_ALL}")
            client.copy(stream, csv if count == rows else first_lines(csv, count))

        def row_ns(size: int) -> float:
            # Nothing leaves a window while it fills, so the cost of the first rows is taken off.
            whole_s, head_s = (
                server.time_sink(client, f"SELECT {AGGREGATES[case]} FROM {stream} [ROWS {size}]", count)
                for stream, count in (("whole", rows), ("head", large))
            )
            return (whole_s - head_s) * 1e9 / (rows - large)

        rounds = [{"small_ns": row_ns(small), "large_ns": row_ns(large)} for _ in range(options.runs)]
    figures |= medians(rounds) | {"small": small, "large": large}


def ratio(figures: Figures) -> float:
    return float(figures["large_ns"] / figures["small_ns"])


TABLE = Table(
    "Aggregates over a full sliding window, on input in memory: server CPU time for a row",
    "aggregate",
    [
        number("small window", "small"),
        number("ns a row", "small_ns", ".1f"),
        number("large window", "large"),
        number("ns a row", "large_ns", ".1f"),
        number("ratio", ratio, ".2f"),
    ],
)
SECTION = Section(list(AGGREGATES), measure, [TABLE])
