"""kill -9 at random moments, under writers, subscribers and checkpoints. WEIR_KILLS says how often."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from support.programs import Server
from support.wire import decode_row

KILLS = int(os.environ.get("WEIR_KILLS", "12"))
WRITERS = 3
SCHEMA = """
CREATE STREAM s (writer INT, n BIGINT);
CREATE TABLE latest (writer INT PRIMARY KEY, n BIGINT);
CREATE STREAM echo AS SELECT writer, n FROM s;
CREATE MATERIALIZED VIEW totals AS SELECT writer, count(*), max(n), sum(n) FROM s GROUP BY writer;
CREATE MATERIALIZED VIEW recent AS
  SELECT writer, count(DISTINCT n) FROM s [PARTITION BY writer ROWS 5000] GROUP BY 1;
INSERT INTO latest VALUES (0, 0), (1, 0), (2, 0)"""


class Writer:
    """Writes 1, 2, 3... Each write is a transaction that also notes its last number."""

    def __init__(self, name):
        self.name = name
        self.acknowledged = 0
        self.sent = 0

    def run(self, connection):
        while True:
            self.sent = self.acknowledged + random.choice([1, 1, 1, 7, 400 if self.name == 0 else 2])
            connection.query(
                f"INSERT INTO s SELECT {self.name}, n "
                f"FROM generate_series({self.acknowledged + 1}, {self.sent}) g(n);"
                f"UPDATE latest SET n = {self.sent} WHERE writer = {self.name}"
            )
            self.acknowledged = self.sent

    def check(self, connection):
        where = f"WHERE writer = {self.name}"
        n = int(connection.query(f"SELECT n FROM latest {where}")[0][0])
        assert n in (self.acknowledged, self.sent)
        self.acknowledged = self.sent = n
        wanted = [[str(self.name), str(n), str(n), str(n * (n + 1) // 2)]] if n else []
        assert connection.query(f"SELECT * FROM totals {where}") == wanted
        assert (
            connection.query(f"SELECT writer, count(*), max(n), sum(n) FROM s {where} GROUP BY 1") == wanted
        )
        assert connection.query(f"SELECT count FROM recent {where}") == ([[str(min(n, 5000))]] if n else [])


class Subscriber:
    def __init__(self, name):
        self.name = name
        self.position = 0
        self.seen = [0] * WRITERS

    def take(self, row):
        position, _, _, writer, n = row
        assert (int(position), int(n)) == (self.position + 1, self.seen[int(writer)] + 1)
        self.position += 1
        self.seen[int(writer)] += 1

    def run(self, connection):
        connection.send(b"Q", f"SUBSCRIBE {self.name} AFTER {self.position}\0".encode())
        while True:
            kind, body = connection.receive()
            assert kind != b"E", body
            if kind == b"D":
                self.take(decode_row(body))


class Operator:
    def run(self, connection):
        while True:
            time.sleep(random.random() / 10)
            connection.query(
                random.choice(
                    [
                        "CHECKPOINT",
                        "CHECKPOINT",
                        "CREATE OR REPLACE STREAM echo WITH (start = 'now') AS SELECT writer, n FROM s",
                    ]
                )
            )


def until_killed(party, connection):
    with connection, suppress(ConnectionError):
        party.run(connection)


def test_no_acknowledged_row_is_lost_or_repeated(tmp_path):
    writers = [Writer(name) for name in range(WRITERS)]
    subscribers = [Subscriber("s"), Subscriber("echo")]
    parties = [*writers, *subscribers, Operator()]
    with Server("--threads=2", data=tmp_path) as server, ThreadPoolExecutor(len(parties)) as pool:
        with server.connect() as connection:
            connection.query(SCHEMA)
        for _ in range(KILLS):
            running = [pool.submit(until_killed, party, server.connect()) for party in parties]
            time.sleep(0.02 + random.random() * 0.3)
            server.kill()
            for future in running:
                future.result()
            server.start()
            with server.connect() as connection:
                for writer in writers:
                    writer.check(connection)
        with server.connect() as connection:
            for subscriber in subscribers:
                for row in connection.query(
                    f"SUBSCRIBE {subscriber.name} AFTER {subscriber.position} UNTIL NOW"
                ):
                    subscriber.take(row)
                assert subscriber.seen == [writer.acknowledged for writer in writers]
    assert all(writer.acknowledged > 0 for writer in writers)
