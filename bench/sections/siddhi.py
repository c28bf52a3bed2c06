"""Patterns and sliding windows in Weir and in Siddhi, on input that both already hold in memory."""

import tempfile

from client import Client
from compare import STEP_COLUMNS, compare_rows
from data import generate
from engines import Failure
from jvm import PEERS, Jvm
from options import Options
from queries import Query, read_queries
from section import Figures, Section, Table, medians, number
from server import KEEP_ALL, Server

QUERIES = read_queries(PEERS / "siddhi/queries.sql")
TRADES = "t BIGINT, symbol TEXT, price DOUBLE PRECISION, volume BIGINT, WATERMARK FOR t AS t"
# Siddhi takes events singly or in arrays. The faster way counts, of those that give every result.
BATCHES = (1, 1024)
WARM_UP_ROWS = 50_000
AMPLE_HEAP = ["-Xms2g", "-XX:+AlwaysPreTouch"]


def siddhi_cpu_s(used: Figures) -> float:
    return float(used["cpu_s"] - used["compiler_s"])


def warm_and_choose_batch(siddhi: Jvm, query: Query, rows: int) -> int:
    for _ in range(2):
        trials = {batch: siddhi.ask("time", rows, batch, query.twin_sql) for batch in BATCHES}
    whole = [batch for batch in BATCHES if trials[batch]["results"] == trials[1]["results"]]
    return min(whole, key=lambda batch: siddhi_cpu_s(trials[batch]))


def compare_answers(client: Client, siddhi: Jvm, query: Query, rows: int, batch: int) -> int:
    theirs = siddhi.scratch / "results.csv"
    if not siddhi.ask("write", rows, batch, query.twin_sql, theirs)["results"]:
        raise Failure("there are too few events for any result")
    with tempfile.TemporaryFile() as ours:
        ours.writelines(client.copy_out(f"SUBSCRIBE ({query.sql}) FROM START UNTIL NOW"))
        ours.seek(0)
        wanted = f"FROM read_csv('{theirs}', header = false, sample_size = -1)"
        return compare_rows("Weir's result", ours, wanted, siddhi.scratch, STEP_COLUMNS)


def measure(name: str, options: Options, figures: Figures) -> None:
    query, rows = QUERIES[name], options.events // 20
    trades = generate("trades", rows) / "trades.csv"
    with Server() as server, Jvm("siddhi", AMPLE_HEAP, [str(trades)]) as siddhi:
        client = server.connect()
        client.query(f"CREATE STREAM trades ({TRADES}) {KEEP_ALL}")
        client.copy("trades", trades.read_bytes())
        client.query(f"ADVANCE STREAM trades TO {rows}")
        batch = warm_and_choose_batch(siddhi, query, min(rows, WARM_UP_ROWS))
        if not options.no_check:
            figures["same_rows"] = compare_answers(client, siddhi, query, rows, batch)
        if not options.check:
            rounds = [
                {
                    "weir_cpu_s": server.time_sink(client, query.sql, rows),
                    "siddhi_cpu_s": siddhi_cpu_s(siddhi.ask("time", rows, batch, query.twin_sql)),
                }
                for _ in range(options.runs)
            ]
            figures |= medians(rounds) | {"rows": rows, "batch": batch}


def over_siddhi(figures: Figures) -> float:
    return float(figures["siddhi_cpu_s"] / figures["weir_cpu_s"])


SAME_ROWS = number("result rows, the same in both", "same_rows")
TABLE = Table(
    "Patterns and sliding windows, on input in memory: millions of rows per CPU-second",
    "query",
    [
        number("rows read", "rows"),
        number("Weir", lambda f: f["rows"] / f["weir_cpu_s"] / 1e6, ".2f"),
        number("Siddhi", lambda f: f["rows"] / f["siddhi_cpu_s"] / 1e6, ".3f"),
        number("events a send", "batch"),
        number("× Siddhi", over_siddhi, ".1f"),
        SAME_ROWS,
    ],
)
SECTION = Section(list(QUERIES), measure, [TABLE], answers=Table("Beside Siddhi", "query", [SAME_ROWS]))
