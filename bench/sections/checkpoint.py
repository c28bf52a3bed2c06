"""How long INSERTs wait while a large state is saved. The state is a view's, or a table's."""

import select
import statistics
import time

from client import query_message
from engines import expect
from options import Options
from section import Figures, Section, Table, medians, number
from server import Server, data_folder

BYTES_AN_EVENT = 100  # so the default size gives 1 GB
ROWS = "SELECT n, repeat('w', 56) || n FROM generate_series({}, {}) AS g(n)"
STEP_ROWS = 200_000
SCHEMAS = {
    "view": """CREATE STREAM s (n BIGINT, word TEXT) WITH (retention = '0');
               CREATE SINK k WITH (connector = 'blackhole') AS SELECT word, max(n) FROM s GROUP BY word""",
    "table": "CREATE TABLE s (n BIGINT PRIMARY KEY, word TEXT)",
}


def measure(case: str, options: Options, figures: Figures) -> None:
    with data_folder() as folder, Server(threads=None, data=folder) as server:
        writer, operator = server.connect(), server.connect()
        writer.query(f"ALTER SYSTEM SET checkpoint_bytes = '1 TiB'; {SCHEMAS[case]}")
        rows = state_bytes = 0
        while state_bytes < options.events * BYTES_AN_EVENT:
            writer.query(f"INSERT INTO s {ROWS.format(rows + 1, rows + STEP_ROWS)}")
            rows += STEP_ROWS
            # No counter has a table's size, so the server's stands in for it.
            state_bytes = (
                writer.value("SELECT sum(state_bytes) FROM weir.queries") or int(server.peak_mib()) << 20
            )

        def insert_ms() -> float:
            nonlocal rows
            rows += 1
            started = time.perf_counter()
            writer.query(f"INSERT INTO s VALUES ({rows}, 'one row')")
            return (time.perf_counter() - started) * 1e3

        rounds = []
        for _ in range(options.runs):
            quiet = [insert_ms() for _ in range(2000)]
            waits: list[float] = []
            started = time.perf_counter()
            operator.socket.sendall(query_message("CHECKPOINT"))
            while len(waits) < 2 or not select.select([operator.socket], [], [], 0)[0]:
                waits.append(insert_ms())
            operator.skip_to(b"Z")
            rounds.append(
                {
                    "checkpoint_s": time.perf_counter() - started,
                    "inserts": len(waits),
                    "median_ms": statistics.median(quiet),
                    "longest_quiet_ms": max(quiet),
                    "longest_ms": max(waits),
                }
            )
        count = "SELECT rows_in FROM weir.queries" if case == "view" else "SELECT count(*) FROM s"
        figures |= medians(rounds) | {"peak_mib": server.peak_mib(), "state_mb": state_bytes / 1e6}
        figures["longest_ms"] = max(measured["longest_ms"] for measured in rounds)
        expect("rows taken", writer.value(count), rows)


def ratio(figures: Figures) -> float:
    return float(figures["longest_ms"] / figures["median_ms"])


TABLE = Table(
    "INSERTs while a checkpoint runs",
    "state of a",
    [
        number("MB", "state_mb"),
        number("server's peak, MiB", "peak_mib"),
        number("checkpoint, s", "checkpoint_s", ".1f"),
        number("INSERTs in it", "inserts"),
        number("longest in any, ms", "longest_ms", ".1f"),
        number("median without, ms", "median_ms", ".2f"),
        number("longest without, ms", "longest_quiet_ms", ".1f"),
        number("ratio", ratio),
    ],
)
SECTION = Section(list(SCHEMAS), measure, [TABLE])
