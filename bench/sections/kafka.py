"""JSON from a Kafka topic into a windowed aggregate, beside a consumer that only receives the messages."""

import subprocess
import time
from pathlib import Path

from engines import BIN, expect
from options import Options
from section import Figures, Section, Table, medians, number
from server import Server, data_folder
from support.services import Kafka

PARTITIONS = 4
BID = "auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, ts TIMESTAMP, WATERMARK FOR ts AS ts"
VIEW = """CREATE MATERIALIZED VIEW totals AS
          SELECT window_start, channel, count(*) AS bids, max(price) AS top
          FROM bid [TUMBLE 10 SECONDS] GROUP BY channel"""
# With its defaults librdkafka rests for a second whenever its queue is full, so the better of these counts.
BARE_PROPERTIES = [[], ["queued.min.messages", "10000000", "queued.max.messages.kbytes", "2000000"]]


def fill(topic: str, events: int) -> int:
    """The key spreads the bids evenly, so that the partitions' times stay close."""
    with Server() as server:
        client = server.connect()
        client.query(f"CREATE STREAM bid ({BID}) WITH (connector = 'nexmark', rows = {events})")
        client.query(
            f"CREATE SINK k WITH ({topic}, key = 'price', kafka.linger.ms = 50) AS SELECT * FROM bid"
        )
        return client.value("SELECT rows_out FROM weir.queries")


def with_weir(topic: str, messages: int, folder: Path | None) -> dict[str, float]:
    with Server(threads=None, data=folder) as server:
        client = server.connect()
        client.query("SET wait_for_queries = on")
        started = time.perf_counter()
        client.query(f"CREATE STREAM bid ({BID}) WITH ({topic}, retention_bytes = '64 MiB'); {VIEW}")
        early_mib = 0.0
        while (rows := client.value("SELECT rows FROM weir.streams")) < messages:
            early_mib = server.peak_mib() if rows < messages / 2 else early_mib
            time.sleep(0.05)
        seconds = time.perf_counter() - started
        expect("rows in the view", client.value("SELECT rows_in FROM weir.queries"), messages)
        expect("late rows", client.value("SELECT late_rows FROM weir.streams"), 0)
        return {"weir_per_s": messages / seconds, "early_mib": early_mib, "peak_mib": server.peak_mib()}


def measure(case: str, options: Options, figures: Figures) -> None:
    with Kafka(is_measured=True) as kafka:
        kafka.administer("create", "bids", PARTITIONS)
        topic = f"connector = 'kafka', brokers = '{kafka.address}', topic = 'bids'"
        messages = fill(topic, options.events)
        bare = [str(BIN / "bare_consumer"), kafka.address, "bids", str(PARTITIONS), str(messages)]
        rounds = []
        for _ in range(options.runs):
            seconds = min(float(subprocess.check_output([*bare, *more])) for more in BARE_PROPERTIES)
            with data_folder() as folder:
                own = with_weir(topic, messages, folder if case == "durable" else None)
            rounds.append(own | {"bare_per_s": messages / seconds})
    figures |= medians(rounds) | {"messages": messages}


def share(figures: Figures) -> float:
    return float(figures["weir_per_s"] / figures["bare_per_s"])


TABLE = Table(
    "JSON from Kafka into a windowed aggregate: millions of messages a second, by the clock",
    "server",
    [
        number("messages", "messages"),
        number("Weir", lambda f: f["weir_per_s"] / 1e6, ".2f"),
        number("a bare consumer", lambda f: f["bare_per_s"] / 1e6, ".2f"),
        number("ratio", share, ".2f"),
        number("peak MiB, half way", "early_mib"),
        number("at the end", "peak_mib"),
    ],
)
SECTION = Section(["in_memory", "durable"], measure, [TABLE])
