"""What it costs to keep rows on disk: COPY, and single-row INSERTs from one client and from many."""

import os
import select
import time
from pathlib import Path

from client import query_message
from data import count_rows, generate
from engines import expect
from options import Options
from section import Figures, Section, Table, medians, number
from sections.copy import STREAM, SUMMARY, VIEW
from server import Server, data_folder

CLIENTS = 32
INSERT_S = 3
SYNC_BYTES = 4 << 20


def copy_s(csv: bytes, rows: int, data: Path | None) -> float:
    with Server(threads=None, data=data) as server:
        client = server.connect()
        client.query(f"{STREAM}; {VIEW}")
        started = time.perf_counter()
        client.copy("bid", csv)
        client.query("ADVANCE STREAM bid TO '2026-02-01'")
        expect("bids in the view", int(client.query(SUMMARY)[0][1]), rows)
        return time.perf_counter() - started


def disk_s(csv: bytes, folder: Path) -> float:
    started = time.perf_counter()
    with (folder / "probe").open("wb", buffering=0) as file:
        for start in range(0, len(csv), SYNC_BYTES):
            file.write(memoryview(csv)[start : start + SYNC_BYTES])
            os.fdatasync(file.fileno())
    return time.perf_counter() - started


def inserts_a_second(count: int, data: Path | None) -> float:
    """Each client sends its next INSERT when the last is acknowledged."""
    insert = query_message("INSERT INTO s VALUES (1, 'one row')")
    with Server(threads=None, data=data) as server, select.epoll() as poll:
        reader = server.connect()
        reader.query(
            "CREATE STREAM s (n INT, word TEXT); CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s"
        )
        clients = {client.socket.fileno(): client for client in (server.connect() for _ in range(count))}
        started, done = time.perf_counter(), 0
        for descriptor, client in clients.items():
            poll.register(descriptor, select.EPOLLIN)
            client.socket.sendall(insert)
        while (elapsed := time.perf_counter() - started) < INSERT_S:
            for descriptor, _ in poll.poll():
                clients[descriptor].skip_to(b"Z")
                clients[descriptor].socket.sendall(insert)
                done += 1
        for client in clients.values():
            client.skip_to(b"Z")
        expect("rows in the view", reader.value("TABLE v"), done + count)
        return done / elapsed


def one_round(csv: bytes, rows: int) -> dict[str, float]:
    figures = {"memory_s": copy_s(csv, rows, None), "memory_many": inserts_a_second(CLIENTS, None)}
    with data_folder() as folder:
        figures["durable_s"] = copy_s(csv, rows, folder / "copy")
    with data_folder() as folder:
        figures["disk_s"] = disk_s(csv, folder)
    with data_folder() as folder:
        return figures | {
            "one": inserts_a_second(1, folder / "one"),
            "many": inserts_a_second(CLIENTS, folder / "many"),
        }


def measure(_case: str, options: Options, figures: Figures) -> None:
    path = generate("nexmark", options.events) / "bid.csv"
    csv, rows = path.read_bytes(), count_rows(path)
    figures |= medians([one_round(csv, rows) for _ in range(options.runs)]) | {"megabytes": len(csv) / 1e6}


def copy_share(figures: Figures) -> float:
    return float(max(figures["memory_s"], figures["disk_s"]) / figures["durable_s"])


COPY = Table(
    "COPY into a stream that is kept on disk: MB of CSV a second, by the clock",
    "server",
    [
        number("in memory", lambda f: f["megabytes"] / f["memory_s"]),
        number("the disk's own synced writes", lambda f: f["megabytes"] / f["disk_s"]),
        number("durable", lambda f: f["megabytes"] / f["durable_s"]),
        number("over the lower", copy_share, ".2f"),
    ],
)
INSERTS = Table(
    "Single-row INSERTs that are acknowledged in a second",
    "server",
    [
        number("1 client", "one"),
        number(f"{CLIENTS} clients", "many"),
        number("ratio", lambda f: f["many"] / f["one"], ".1f"),
        number(f"{CLIENTS} clients, in memory", "memory_many"),
        number("share of that", lambda f: f["many"] / f["memory_many"], ".2f"),
    ],
)
SECTION = Section(["all_cores"], measure, [COPY, INSERTS])
