"""Each policy of the scheduler on bursts of input: the memory in queues, and the delay of results.

Every query gives a result for each window of 1,000 rows. Its delay counts from when its burst was due to be
sent, so a server that holds the producer back gains nothing by it.
"""

import functools
import selectors
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from client import Client
from data import NUMBERS, numbers
from engines import expect
from options import Options
from section import Figures, Section, Table, medians, number, percentile
from server import POLICIES, Server

BURSTS = 20
WINDOW_ROWS = 1000
LOAD = 0.6  # the share of the time for which the server is busy
SAMPLE_EVERY_S = 0.005
WINDOW = f"[TUMBLE {WINDOW_ROWS}]"
# From cheap and selective to dear and expanding. Each has the end of its window as its last column.
QUERIES = {
    "selective": f"SELECT count(*), window_end FROM (SELECT v FROM numbers WHERE k < 20) s {WINDOW}",
    "keyed": f"SELECT k, sum(v) AS total, window_end FROM numbers {WINDOW}"
    " GROUP BY k ORDER BY total DESC, k LIMIT 1",
    "dear": "SELECT count(DISTINCT h), window_end"
    f" FROM (SELECT regexp_replace(v::TEXT, '[0-4]', '', 'g') AS h FROM numbers WHERE k < 500) s {WINDOW}",
    "sliding": "SELECT count(*), window_end FROM (SELECT v FROM"
    " (SELECT v, avg(v) OVER (PARTITION BY k ORDER BY t ROWS 9 PRECEDING) AS mean FROM numbers) m"
    f" WHERE v >= mean) s {WINDOW}",
    "expanding": "SELECT max(v + weight), window_end"
    f" FROM (SELECT v, weight FROM numbers JOIN weights ON weights.key = numbers.k) s {WINDOW}",
}


def set_up(server: Server, policy: str) -> Client:
    client = server.connect()
    client.query(f"ALTER SYSTEM SET scheduler = '{policy}'")
    client.query(f"CREATE STREAM numbers ({NUMBERS}) WITH (retention = '0')")
    client.query("CREATE TABLE weights (key INT, weight INT)")
    client.query("INSERT INTO weights SELECT n % 1000, n FROM generate_series(0, 3999) AS g(n)")
    for name, sql in QUERIES.items():
        client.query(f"CREATE STREAM {name} AS {sql}")
    return client


def cut_bursts(burst_rows: int) -> list[bytes]:
    lines = numbers(burst_rows * BURSTS).splitlines(keepends=True)
    return [b"".join(lines[start : start + burst_rows]) for start in range(0, len(lines), burst_rows)]


@functools.cache
def period_s(burst_rows: int) -> float:
    """The time between bursts, which is measured once, so that every policy has the same input."""
    bursts = cut_bursts(burst_rows)
    with Server() as server:
        client = set_up(server, POLICIES[0])
        before = server.cpu_s()
        for burst in bursts:
            client.copy("numbers", burst)
        server.wait_until_idle()
        return (server.cpu_s() - before) / BURSTS / LOAD


def produce(client: Client, bursts: list[bytes], due: list[float]) -> None:
    for burst, moment in zip(bursts, due, strict=True):
        time.sleep(max(moment - time.perf_counter(), 0))
        client.copy("numbers", burst)


def sample_queues(client: Client, done: threading.Event) -> list[tuple[float, int]]:
    samples: list[tuple[float, int]] = []
    while not samples or not done.wait(SAMPLE_EVERY_S):
        queued_bytes = client.value("SELECT sum(bytes) FROM weir.queues")
        samples.append((time.perf_counter(), queued_bytes))
    return samples


def receive_windows(subscribers: list[Client], last_end: int) -> list[tuple[int, float]]:
    """The end of each result's window, and when it arrived."""
    arrivals = []
    with selectors.DefaultSelector() as waiting:
        for subscriber in subscribers:
            waiting.register(subscriber.socket, selectors.EVENT_READ, subscriber)
        while waiting.get_map():
            ready = waiting.select(timeout=60)
            expect("some result within a minute", bool(ready), True)
            now = time.perf_counter()
            for key, _ in ready:
                key.data.fill()
                while message := key.data.buffered():
                    if message[0] == b"d":
                        arrivals.append((int(message[1].rpartition(b",")[2]), now))
                        if arrivals[-1][0] == last_end:
                            waiting.unregister(key.fileobj)
    return arrivals


def one_run(policy: str, burst_rows: int) -> dict[str, float]:
    bursts, period = cut_bursts(burst_rows), period_s(burst_rows)
    done = threading.Event()
    with ThreadPoolExecutor() as threads, Server() as server:
        producer, monitor = set_up(server, policy), server.connect()
        subscribers = [server.connect().subscribe(name) for name in QUERIES]
        start, cpu_before_s = time.perf_counter(), server.cpu_s()
        due = [start + burst * period for burst in range(BURSTS)]
        sampling = threads.submit(sample_queues, monitor, done)
        producing = threads.submit(produce, producer, bursts, due)
        try:
            arrivals = receive_windows(subscribers, burst_rows * BURSTS)
            producing.result()
            time.sleep(max(start + BURSTS * period - time.perf_counter(), 0))
        finally:
            done.set()
        samples = sampling.result()
        busy = (server.cpu_s() - cpu_before_s) / (time.perf_counter() - start)
        fullest = monitor.value("SELECT max(peak_bytes) FROM weir.queues")
    expect("results", len(arrivals), len(QUERIES) * BURSTS * burst_rows // WINDOW_ROWS)
    # Times count from 1, so a burst's last row closes its last window.
    delays_ms = [(arrived - due[(end - 1) // burst_rows]) * 1000 for end, arrived in arrivals]
    # A busy server answers less often, so each sample stands for the time since the one before.
    times, sizes = zip(*samples, strict=True)
    spans = [later - earlier for earlier, later in zip((start, *times), times, strict=False)]
    return {
        "peak_kib": max(sizes) / 1024,
        "mean_kib": statistics.fmean(sizes, spans) / 1024,
        "fullest_kib": fullest / 1024,
        "p50_ms": percentile(delays_ms, 50),
        "p99_ms": percentile(delays_ms, 99),
        "busy": busy,
    }


def measure(policy: str, options: Options, figures: Figures) -> None:
    burst_rows = max(options.events // 100 // WINDOW_ROWS, 1) * WINDOW_ROWS
    figures |= medians([one_run(policy, burst_rows) for _ in range(options.runs)])
    figures |= {"burst_rows": burst_rows, "period_ms": period_s(burst_rows) * 1000}


TABLE = Table(
    f"The scheduler's policies, with {len(QUERIES)} queries on {BURSTS} bursts of input and one thread",
    "policy",
    [
        number("rows a burst", "burst_rows"),
        number("every, ms", "period_ms"),
        number("busy", "busy", ".0%"),
        number("queues' peak, KiB", "peak_kib"),
        number("mean, KiB", "mean_kib"),
        number("fullest queue, KiB", "fullest_kib"),
        number("delay p50, ms", "p50_ms", ".1f"),
        number("p99, ms", "p99_ms", ".1f"),
    ],
)
SECTION = Section(POLICIES, measure, [TABLE])
