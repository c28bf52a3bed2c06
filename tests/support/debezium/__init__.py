"""Change events from a real Debezium engine that follows a real PostgreSQL server."""

import time
from dataclasses import dataclass
from pathlib import Path

from support.programs import TIMEOUT_S
from support.services import POSTGRES_PASSWORD, Postgres, Service, install_jars

SOURCES = Path(__file__).parent


@dataclass
class Record:
    """A message as Kafka Connect's JSON converter writes it."""

    key: str | None
    value: str | None
    header_names: list[str]


class Debezium(Service):
    """Follows `database` once for each named group of connector settings, all in one JVM.

    It has taken its snapshots once it has started. Use `catch_up` after changing the database.
    """

    def __init__(self, postgres: Postgres, database: str, settings: dict[str, dict[str, str]]) -> None:
        super().__init__()
        self._postgres, self._database, self._names = postgres, database, list(settings)
        self._jars = install_jars(SOURCES)
        postgres.execute(
            database,
            "CREATE TABLE marks (id SERIAL PRIMARY KEY); INSERT INTO marks DEFAULT VALUES;"
            " CREATE PUBLICATION dbz_publication FOR ALL TABLES",
        )
        self._marks = 1
        for name, own in settings.items():
            common = {
                "name": name,
                "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
                "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
                "database.hostname": "127.0.0.1",
                "database.port": str(postgres.port),
                "database.user": "postgres",
                "database.password": POSTGRES_PASSWORD,
                "database.dbname": database,
                "plugin.name": "pgoutput",
                "slot.name": name,
                "topic.prefix": name,
                "skipped.operations": "none",
                "poll.interval.ms": "50",
            }
            lines = "".join(f"{key}={value}\n" for key, value in (common | own).items())
            (self.folder / f"{name}.properties").write_text(lines)
            (self.folder / f"{name}.events").touch()

    def start(self) -> None:
        java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{self._jars}/*"]
        self._launch([*java, str(SOURCES / "Capture.java"), *self._names], lambda _: self._has_marks())

    def catch_up(self) -> None:
        """Returns once every change so far has been captured."""
        self._postgres.execute(self._database, "INSERT INTO marks DEFAULT VALUES")
        self._marks += 1
        deadline = time.monotonic() + 2 * TIMEOUT_S
        while not self._has_marks():
            if time.monotonic() > deadline:
                raise TimeoutError(f"Debezium is behind:\n{(self.folder / 'output').read_text()[-4000:]}")
            time.sleep(0.1)

    def _has_marks(self) -> bool:
        return all(
            (self.folder / f"{name}.events").read_bytes().count(f"{name}.public.marks\t".encode())
            == self._marks
            for name in self._names
        )

    def records(self) -> dict[tuple[str, bool], list[Record]]:
        """The records so far, by their topic, such as "NAME.public.t", and whether they have schemas."""
        found: dict[tuple[str, bool], list[Record]] = {}
        for name in self._names:
            for line in (self.folder / f"{name}.events").read_text().split("\n")[:-1]:
                topic, *parts, headers = line.split("\t")
                names = headers.split(",") if headers else []
                for has_schema, (key, value) in ((True, parts[:2]), (False, parts[2:])):
                    found.setdefault((topic, has_schema), []).append(
                        Record(key or None, value or None, names)
                    )
        return found
