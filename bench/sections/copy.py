"""The same bids into the same view, by COPY over TCP and from a file."""

from pathlib import Path

from client import Row
from data import count_rows, generate
from engines import expect
from options import Options
from queries import INPUTS
from section import Figures, Section, Table, medians, number
from server import Server

STREAM = f"CREATE STREAM bid ({INPUTS['bid']}, WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)"
VIEW = """CREATE MATERIALIZED VIEW totals AS
          SELECT window_start, auction, count(*) AS bids, max(price) AS top
          FROM bid [TUMBLE 10 SECONDS] GROUP BY auction"""
SUMMARY = "SELECT count(*), sum(bids), sum(top) FROM totals"
# A stream that is written to keeps its latest rows for later queries, where a file is its own history.
HISTORY = {"default": "", "no_history": "WITH (retention = '0 seconds')"}


def over_tcp(data: Path, options: str) -> tuple[float, list[Row]]:
    csv = (data / "bid.csv").read_bytes()
    with Server() as server:
        client = server.connect()
        client.query(f"{STREAM} {options}; {VIEW}")
        before = server.cpu_s()
        client.copy("bid", csv)
        client.query("ADVANCE STREAM bid TO '2026-02-01'")  # closes the last windows, as a file's end does
        summary = client.query(SUMMARY)
        return server.cpu_s() - before, summary


def from_file(data: Path, options: str) -> tuple[float, list[Row]]:
    with Server(file_root=data) as server:
        client = server.connect()
        client.query(f"{STREAM} WITH (connector = 'file', {options})")
        before = server.cpu_s()
        client.query(VIEW)
        summary = client.query(SUMMARY)
        return server.cpu_s() - before, summary


def measure(case: str, options: Options, figures: Figures) -> None:
    data = generate("nexmark", options.events)
    rows = count_rows(data / "bid.csv")
    rounds = []
    for _run in range(options.runs):
        (tcp_cpu_s, copied), (file_cpu_s, read) = (
            over_tcp(data, HISTORY[case]),
            from_file(data, "path = 'bid.csv', header = false"),
        )
        expect("the view's summary after COPY", copied, read)
        expect("bids in the view", int(copied[0][1]), rows)
        rounds.append({"tcp_cpu_s": tcp_cpu_s, "file_cpu_s": file_cpu_s})
    figures |= medians(rounds) | {"rows": rows}


def share(figures: Figures) -> float:
    return float(figures["file_cpu_s"] / figures["tcp_cpu_s"])


TABLE = Table(
    "COPY over TCP into a keyed window view: millions of rows per server CPU-second",
    "stream",
    [
        number("rows read", "rows"),
        number("over TCP", lambda f: f["rows"] / f["tcp_cpu_s"] / 1e6, ".2f"),
        number("from a file", lambda f: f["rows"] / f["file_cpu_s"] / 1e6, ".2f"),
        number("ratio", share, ".2f"),
    ],
)
SECTION = Section(list(HISTORY), measure, [TABLE])
