"""The time from starting a server, after a checkpoint and kill -9, to its first answer from a view."""

import statistics
import time

from engines import expect
from options import Options
from section import Figures, Section, Table, number
from server import Server, data_folder

# Rows of history and groups of state, in hundredths of --events.
CASES = {"base": (10, 1), "10x_history": (100, 1), "10x_state": (100, 10)}
STEP_ROWS = 100_000


def measure(case: str, options: Options, figures: Figures) -> None:
    rows, groups = (max(options.events * share // 100, 1) for share in CASES[case])
    with data_folder() as folder:
        with Server(threads=None, data=folder) as server:
            client = server.connect()
            client.query(
                "CREATE STREAM s (k BIGINT, n BIGINT);"
                "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM (SELECT k, count(*) AS n FROM s GROUP BY k)"
            )
            for first in range(0, rows, STEP_ROWS):
                last = min(first + STEP_ROWS, rows) - 1
                client.query(
                    f"INSERT INTO s SELECT n % {groups}, n FROM generate_series({first}, {last}) AS g(n)"
                )
            client.query("CHECKPOINT")
            figures["state_mib"] = client.value("SELECT state_bytes FROM weir.queries") / 2**20
        times = []
        for _ in range(options.runs):
            started = time.perf_counter()
            with Server(threads=None, data=folder) as server:
                expect("rows in the view", server.connect().value("TABLE v"), rows)
                times.append(time.perf_counter() - started)
    figures |= {"rows": rows, "groups": groups, "restart_ms": statistics.median(times) * 1e3}


TABLE = Table(
    "From starting the server to its first answer",
    "case",
    [
        number("rows of history", "rows"),
        number("groups", "groups"),
        number("state, MiB", "state_mib"),
        number("ms", "restart_ms"),
    ],
)
SECTION = Section(list(CASES), measure, [TABLE])
