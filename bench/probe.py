"""Times single rows from the sending of their INSERT to their change's reaching a subscriber."""

from time import perf_counter

from client import query_message
from engines import expect
from server import Server

KEYS = 100


class Probe:
    """A stream, a keyed aggregate of it, a writer, and a subscriber on another connection."""

    def __init__(self, server: Server) -> None:
        self._writer = server.connect()
        self._writer.query(
            "CREATE STREAM probes (k INT, n BIGINT);"
            "CREATE MATERIALIZED VIEW latest AS SELECT k, count(*), max(n) FROM probes GROUP BY k"
        )
        self._subscriber = server.connect().subscribe("latest")
        self._sent = 0

    def set_timeout(self, seconds: int) -> None:
        self._writer.set_timeout(seconds)
        self._subscriber.set_timeout(seconds)

    def insert_delay_s(self) -> float:
        """Each INSERT has a new text. The clock stops at the step's last row, which alone has a position."""
        self._sent += 1
        insert = query_message(f"INSERT INTO probes VALUES ({self._sent % KEYS}, {self._sent})")
        started = perf_counter()
        self._writer.socket.sendall(insert)
        while (line := self._subscriber.skip_to(b"d")).startswith(b","):
            pass
        delay_s = perf_counter() - started
        self._writer.skip_to(b"Z")
        expect("the row that reached the subscriber", int(line.rpartition(b",")[2]), self._sent)
        return delay_s

    def round_trip_s(self) -> float:
        """The clock stops at the row, as it does for a change."""
        select = query_message("SELECT 1")
        started = perf_counter()
        self._writer.socket.sendall(select)
        self._writer.skip_to(b"D")
        delay_s = perf_counter() - started
        self._writer.skip_to(b"Z")
        return delay_s
