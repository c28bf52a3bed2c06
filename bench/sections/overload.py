"""A view that may shed load, offered three times the rows that it can process."""

import statistics
import threading
import time

from client import Client
from engines import expect
from options import Options
from section import Figures, Section, Table, number
from server import Server

BODY = "".join(map(str, range(100)))
BURST_ROWS, MOST_BURSTS = 200, 500
BURST = "".join(f"{n},{BODY}\n" for n in range(BURST_ROWS)).encode()
STREAM = "CREATE STREAM notes (n BIGINT, body TEXT) WITH (retention = '0')"
SLOW = "SELECT count(*) AS taken, sum(length(regexp_replace(body, '[45]', '', 'g'))) FROM notes"
LOAD = 3
SECONDS = 60


def capacity() -> float:
    """Rows a second, with none shed."""
    bursts = 1000
    with Server() as server:
        client = server.connect()
        client.query(f"{STREAM}; CREATE MATERIALIZED VIEW slow AS {SLOW}")
        started = time.perf_counter()
        client.copy("notes", BURST * bursts)
        client.query("SELECT * FROM slow")
        return bursts * BURST_ROWS / (time.perf_counter() - started)


def produce(client: Client, rows_per_s: float, sent: list[int]) -> None:
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < SECONDS:
        time.sleep(max(sent[0] / rows_per_s - elapsed, 0))
        bursts = max(int(elapsed * rows_per_s - sent[0]) // BURST_ROWS, 1)  # all that are due
        client.copy("notes", BURST * min(bursts, MOST_BURSTS))
        sent[0] += BURST_ROWS * min(bursts, MOST_BURSTS)


def measure(_: str, _options: Options, figures: Figures) -> None:
    figures["capacity"] = capacity()
    lags, sizes, sent = [], [], [0]
    with Server() as server:
        client = server.connect()
        client.query(f"{STREAM}; CREATE MATERIALIZED VIEW slow WITH (overload = 'shed') AS {SLOW}")
        producer = threading.Thread(target=produce, args=(server.connect(), LOAD * figures["capacity"], sent))
        producer.start()
        while producer.is_alive():
            started = time.perf_counter()
            client.query("SELECT * FROM slow")  # a read waits for every row that came before it
            lags.append((time.perf_counter() - started) * 1000)
            sizes.append(server.resident_mib())
            time.sleep(0.1)
        taken = client.value("SELECT taken FROM slow")
        shed = client.value("SELECT shed_rows FROM weir.queries")
        expect("rows taken or shed", taken + shed, sent[0])
    figures |= {"offered": sent[0] / SECONDS, "shed": shed / sent[0]}
    for name, samples in {"lag_ms": lags, "mib": sizes}.items():
        third = len(samples) // 3
        figures[f"first_{name}"] = statistics.median(samples[:third])
        figures[f"last_{name}"] = statistics.median(samples[-third:])


TABLE = Table(
    f"A shedding view under {LOAD}× its load for {SECONDS} s: medians of the first and the last third",
    "overload",
    [
        number("rows/s it can take", "capacity"),
        number("offered", "offered"),
        number("ratio", lambda f: f["offered"] / f["capacity"], ".2f"),
        number("shed", "shed", ".0%"),
        number("first lag, ms", "first_lag_ms"),
        number("last", "last_lag_ms"),
        number("first MiB", "first_mib"),
        number("last", "last_mib"),
    ],
)
SECTION = Section(["shed"], measure, [TABLE])
