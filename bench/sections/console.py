"""What a query costs the server while a browser watches it, over what it costs alone."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from data import generate
from devtools import open_page
from options import Options
from section import Figures, Section, Table, medians, number
from sections.copy import HISTORY, STREAM
from server import Server

VIEW = """CREATE MATERIALIZED VIEW totals AS
          SELECT window_start, auction % 100 AS shelf, count(*) AS bids, max(price) AS top
          FROM bid [TUMBLE 10 SECONDS] GROUP BY 2"""
PAGES = {"plan": "queries", "live_result_and_plan": "editor"}
PAIRS_OF_RUN = 3  # the difference is smaller than the noise of one pair


@contextmanager
def open_console(server: Server, page: str) -> Iterator[None]:
    with open_page(f"http://127.0.0.1:{server.http_port}/#/{page}/totals") as tab:
        tab.wait_for("document.querySelector('.operator')")
        yield


def time_query(csv: bytes, page: str | None) -> float:
    with Server() as server:
        client = server.connect()
        client.query(f"{STREAM} {HISTORY['no_history']}; {VIEW}")
        with open_console(server, page) if page else nullcontext():
            before = server.cpu_s()
            client.copy("bid", csv)
            client.query("SELECT count(*) FROM totals")
            return server.cpu_s() - before


def idle_share(page: str) -> float:
    with Server() as server:
        server.connect().query(f"{STREAM}; {VIEW}")
        with open_console(server, page):
            cpu_s, clock_s = server.cpu_s(), time.monotonic()
            time.sleep(5)
            return (server.cpu_s() - cpu_s) / (time.monotonic() - clock_s)


def measure(case: str, options: Options, figures: Figures) -> None:
    csv = (generate("nexmark", options.events) / "bid.csv").read_bytes()
    rounds = []
    for _pair in range(options.runs * PAIRS_OF_RUN):
        alone, watched = time_query(csv, None), time_query(csv, PAGES[case])
        rounds.append({"alone_cpu_s": alone, "watched_cpu_s": watched, "ratio": watched / alone})
    figures |= medians(rounds) | {"idle_share": idle_share(PAGES[case])}


TABLE = Table(
    "The server's CPU-seconds for COPY into a window view, with and without a console in headless Chromium",
    "the page shows",
    [
        number("alone", "alone_cpu_s", ".2f"),
        number("watched", "watched_cpu_s", ".2f"),
        number("median ratio", "ratio", ".3f"),
        number("of a core, with no rows", "idle_share", ".2%"),
    ],
)
SECTION = Section(list(PAGES), measure, [TABLE])
