import itertools
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import confluent_kafka
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

PATIENCE_S = 90
COMPACTED = {
    "cleanup.policy": "compact",
    "delete.retention.ms": 100,
    "min.cleanable.dirty.ratio": 0,
    "segment.ms": 100,
}


def wait_for(read, expected=True, seconds=PATIENCE_S):
    deadline = time.monotonic() + seconds
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.03)
    assert found == expected, f"found {str(found)[:500]}"


class Weir:
    """A server with a data folder, and a connection that follows it through restarts."""

    def __init__(self, server, files):
        self.server, self.files = server, files
        self.connection = server.connect()

    def __call__(self, sql):
        return self.connection.query(sql)

    def rows(self, sql):
        return [" ".join("-" if value is None else value for value in row) for row in self(sql)]

    def awaits(self, sql, *expected):
        wait_for(lambda: self.rows(sql), list(expected))

    def awaits_status(self, name, status):
        self.awaits(f"SELECT status FROM weir.connectors WHERE name = '{name}'", status)
        return self(f"SELECT error FROM weir.connectors WHERE name = '{name}'")[0][0]

    def awaits_delivery(self, name):
        self.awaits(f"SELECT status, lag FROM weir.connectors WHERE name = '{name}'", "running 0")

    @contextmanager
    def killed(self):
        self.connection.socket.close()
        self.server.kill()
        try:
            yield
        finally:
            self.server.start()
            self.connection = self.server.connect()

    def restart(self):
        with self.killed():
            pass


class Topic:
    numbers = itertools.count()

    def __init__(self, kafka, partitions=1, name=None, config=None):
        self.name = name or f"topic{next(self.numbers)}"
        self.partitions = partitions
        self.settings = {"bootstrap.servers": kafka.address, "log_level": 0}
        self.options = f"connector = 'kafka', brokers = '{kafka.address}', topic = '{self.name}'"
        self.config = config or {}
        self.create()

    def create(self):
        admin = AdminClient(self.settings)
        admin.create_topics([NewTopic(self.name, self.partitions, 1, config=self.config)])[self.name].result()
        self.producer = self.new_producer()

    def recreate(self):
        self.producer = None
        admin = AdminClient(self.settings)
        admin.delete_topics([self.name])[self.name].result()
        wait_for(lambda: self.name in admin.list_topics().topics, False)
        self.create()

    def compact(self, is_done):
        """Kafka cleans only segments that are closed, so this writes until `is_done(messages)`."""

        def has_cleaned():
            self.send({"k": "filler", "n": 0}, key='{"k":"filler"}')
            return is_done(self.read())

        wait_for(has_cleaned)

    def new_producer(self, **more):
        producer = confluent_kafka.Producer(self.settings | {"enable.idempotence": True} | more)
        wait_for(lambda: len(producer.list_topics(self.name).topics[self.name].partitions), self.partitions)
        return producer

    def grow(self, partitions):
        admin = AdminClient(self.settings)
        admin.create_partitions([NewPartitions(self.name, partitions)])[self.name].result()
        self.partitions = partitions
        self.producer = self.new_producer()

    def send(self, *values, partition=0, **envelope):
        for value in values:
            encoded = json.dumps(value) if isinstance(value, dict) else value
            while True:
                try:
                    self.producer.produce(self.name, encoded, partition=partition, **envelope)
                    break
                except BufferError:
                    self.producer.poll(0.1)
        assert self.producer.flush(PATIENCE_S) == 0

    def read(self):
        """The keys and values that are committed, partition by partition."""
        reading = {"group.id": "test", "isolation.level": "read_committed", "enable.partition.eof": True}
        consumer = confluent_kafka.Consumer(self.settings | reading | {"enable.auto.commit": False})
        consumer.assign([confluent_kafka.TopicPartition(self.name, p, 0) for p in range(self.partitions)])
        found, ended = [], set()
        deadline = time.monotonic() + PATIENCE_S
        while len(ended) < self.partitions:
            assert time.monotonic() < deadline
            for message in consumer.consume(10_000, 0.05):
                if not message.error():
                    found.append((message.partition(), message.key(), message.value()))
                elif message.error().code() == confluent_kafka.KafkaError._PARTITION_EOF:
                    ended.add(message.partition())
        consumer.close()
        found.sort(key=lambda message: message[0])
        return [(key and key.decode(), value and value.decode()) for _, key, value in found]

    def values(self):
        return [value for _, value in self.read()]


class Receiver(ThreadingHTTPServer):
    """`answer` gives a status and headers for each request's body, or None to hang up."""

    def __init__(self, answer=lambda body: (200, {}), port=0):
        self.requests = []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            wbufsize = -1

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                request = {"body": body, "headers": self.headers, "at": time.monotonic(), "status": None}
                receiver.requests.append(request)
                reply = answer(body)
                self.close_connection = reply is None
                if reply:
                    request["status"], headers = reply
                    self.send_response(request["status"])
                    text = f"you sent {self.headers['Authorization']}".encode()
                    for name, value in (headers | {"Content-Length": len(text)}).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(text)

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def taken(self):
        return [request["body"] for request in self.requests if request["status"] == 200]

    def handle_error(self, *_):
        pass  # a client that has timed out or been killed

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
