"""A windowed join between two systems, with kill -9 at random moments, gives what an undisturbed run gives.

WEIR_MESSAGES and WEIR_KILLS say how large it is.
"""

import json
import os
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import Topic, wait_for

MESSAGES = int(os.environ.get("WEIR_MESSAGES", "60000"))
KILLS = int(os.environ.get("WEIR_KILLS", "6"))
RESTARTS = 2 if KILLS >= 20 else 1
PARTITIONS, KEYS, SPAN, LOTS = 3, 7, 10, 100
LAST = 10 * MESSAGES  # the time of rows that only move the watermark

COLUMNS = "(t BIGINT, k BIGINT, WATERMARK FOR t AS t)"
JOIN = (
    f"SELECT a.t AS first, b.t AS second, a.k FROM a JOIN b ON a.k = b.k AND b.t BETWEEN a.t AND a.t + {SPAN}"
)


def lots():
    """Even times are a's, and odd ones b's."""
    draw = random.Random(1)
    rows = [{"t": t, "k": draw.randrange(KEYS)} for t in range(MESSAGES)]
    size = MESSAGES // LOTS
    return [rows[first : first + size] for first in range(0, MESSAGES, size)]


def joined():
    keys = [row["k"] for lot in lots() for row in lot]
    pairs = ((a, b) for a in range(0, MESSAGES, 2) for b in range(a + 1, min(a + SPAN + 1, MESSAGES), 2))
    return Counter((a, b, keys[a]) for a, b in pairs if keys[a] == keys[b])


def bag(lines):
    return Counter(tuple(json.loads(line).values()) for line in lines)


def run(weir, feed, kills, service=None):
    """Feeds lot after lot, a share of them for each life of the server."""
    draw = random.Random(2)
    pending = lots()
    with ThreadPoolExecutor(1) as pool:
        for kill in range(kills):
            share = len(pending) // (kills + 1 - kill)
            feeding = pool.map(feed, pending[:share])
            del pending[:share]
            if service and kill % (kills // RESTARTS) == 1:
                service.restart()
            weir.awaits("SELECT count(*) FROM weir.connectors WHERE status <> 'running'", "0")
            time.sleep(draw.random() * 0.3)
            if kill % 3 == 2:
                weir("CHECKPOINT")
            weir.restart()
            list(feeding)
        list(pool.map(feed, pending))
    feed([{"t": LAST + n, "k": -1 - n} for n in range(2 * PARTITIONS)])
    weir.awaits("SELECT sum(rows), sum(late_rows) FROM weir.streams", f"{MESSAGES + 2 * PARTITIONS} 0")
    weir.awaits_delivery("k")
    assert weir("SELECT * FROM weir.rejected") == []


class Logs:
    def __init__(self, weir):
        self.folder, self.lots = weir.files, 0
        for name in "ab":
            weir(
                f"CREATE STREAM {name} {COLUMNS}"
                f" WITH (connector = 'file', path = '{name}.ndjson', follow = true)"
            )

    def feed(self, lot):
        self.lots += 1
        for parity, name in enumerate("ab"):
            log = self.folder / f"{name}.ndjson"
            text = "".join(json.dumps(row) + "\n" for row in lot if row["t"] % 2 == parity).encode()
            with log.open("ab", buffering=0) as file:
                file.write(text[: len(text) // 2 + 3])
                time.sleep(0.01)
                file.write(text[len(text) // 2 + 3 :])
            if self.lots % 4 == 0:
                log.rename(self.folder / f"{name}.ndjson.{self.lots:04}")


@pytest.fixture(params=[0, KILLS], ids=["undisturbed", "killed"])
def kills(request):
    return request.param


def test_kafka_to_kafka(kafka, weir, kills):
    a, b, out = (Topic(kafka, PARTITIONS) for _ in range(3))
    weir(f"CREATE STREAM a {COLUMNS} WITH ({a.options}); CREATE STREAM b {COLUMNS} WITH ({b.options})")
    weir(f"CREATE SINK k WITH ({out.options}) AS {JOIN}")

    def feed(lot):
        for parity, topic in enumerate([a, b]):
            for partition in range(PARTITIONS):
                own = [row for row in lot if row["t"] % (2 * PARTITIONS) == 2 * partition + parity]
                topic.send(*own, partition=partition)

    run(weir, feed, kills, kafka)
    expected = joined()
    wait_for(lambda: bag(out.values()) == expected)


def test_rotating_files_to_a_file(weir, kills):
    logs = Logs(weir)
    weir(f"CREATE SINK k WITH (connector = 'file', path = 'out.ndjson') AS {JOIN}")
    run(weir, logs.feed, kills)
    assert bag((weir.files / "out.ndjson").read_text().splitlines()) == joined()


def test_a_view_to_postgres(postgres, database, weir, kills):
    logs, options = Logs(weir), f"connector = 'postgres', url = '{postgres.url}'"
    database(
        "CREATE TABLE pairs (first BIGINT, second BIGINT, k BIGINT);"
        " CREATE TABLE counts (lot BIGINT PRIMARY KEY, n BIGINT)"
    )
    weir(f"CREATE MATERIALIZED VIEW v AS {JOIN}")
    weir(f"CREATE SINK k WITH ({options}, table = 'pairs') AS SELECT * FROM v")
    counts = "SELECT first / 100 AS lot, count(*) AS n FROM v GROUP BY 1 HAVING count(*) % 3 > 0"
    weir(f"CREATE SINK keyed WITH ({options}, table = 'counts', key = 'lot') AS {counts}")
    run(weir, logs.feed, kills, postgres)
    weir.awaits_delivery("keyed")
    assert Counter(database("SELECT * FROM pairs")) == joined()
    by_lot = Counter(first // 100 for first, _, _ in joined().elements())
    assert dict(database("SELECT * FROM counts")) == {lot: n for lot, n in by_lot.items() if n % 3 > 0}
