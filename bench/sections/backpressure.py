"""A producer that sends as fast as its socket allows to a query that is far slower."""

import time

from engines import expect
from options import Options
from section import Figures, Section, Table, medians, number
from server import Server

# The size is fixed, since it must be far more than the buffers of the sockets and the server can hold.
ROWS = 100_000
BODY = "".join(map(str, range(370)))
# The stream keeps no history and the view has one row, so any growth is input that waits.
STREAM = "CREATE STREAM notes (n BIGINT, body TEXT) WITH (retention = '0')"
SLOW_VIEW = """CREATE MATERIALIZED VIEW slow AS
               SELECT count(*) AS taken, sum(n) AS total, sum(length(regexp_replace(body, '[45]', '', 'g')))
               FROM notes"""


def send(rows: int, *, to_view: bool) -> dict[str, float]:
    csv = "".join(f"{n},{BODY}\n" for n in range(1, rows + 1)).encode()
    with Server() as server:
        client = server.connect()
        client.query(f"{STREAM}; {SLOW_VIEW}" if to_view else STREAM)
        started = time.perf_counter()
        client.send_copy("notes", csv)
        sent = {"rows_per_s": rows / (time.perf_counter() - started)}
        client.skip_to(b"Z")
        if to_view:
            taken, total = map(int, client.query("SELECT taken, total FROM slow")[0])
            expect("the rows that the view took", taken, rows)
            # A repeated row must not hide a lost one.
            expect("the sum of the rows' numbers", total, rows * (rows + 1) // 2)
        return sent | {"peak_mib": server.peak_mib()}


def measure(_: str, options: Options, figures: Figures) -> None:
    rounds = []
    for _run in range(options.runs):
        free, held = send(ROWS, to_view=False), send(ROWS, to_view=True)
        short = send(ROWS // 4, to_view=True)
        rounds.append(
            {
                "free_rows_per_s": free["rows_per_s"],
                "held_rows_per_s": held["rows_per_s"],
                "peak_mib": held["peak_mib"],
                "quarter_peak_mib": short["peak_mib"],
            }
        )
    figures |= medians(rounds) | {"rows": ROWS, "row_bytes": len(BODY)}


TABLE = Table(
    "A producer faster than its query",
    "by",
    [
        number("rows sent", "rows"),
        number("bytes of text in each", "row_bytes"),
        number("rows/s with no query", "free_rows_per_s"),
        number("with a slow one", "held_rows_per_s"),
        number("server's peak MiB", "peak_mib"),
        number("on a quarter of the rows", "quarter_peak_mib"),
    ],
)
SECTION = Section(["COPY"], measure, [TABLE])
