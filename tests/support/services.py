"""A real Kafka broker and a real PostgreSQL server, each on loopback in a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from support.programs import ROOT, TIMEOUT_S

KAFKA_SOURCES = Path(__file__).with_name("kafka")
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
KAFKA_USER, KAFKA_PASSWORD = "reader", "kafka-open-sesame"
# They have the same password, and only the rights that Kafka.allow gives them.
KAFKA_GUESTS = ("source", "sink", "writer", "observer")
KAFKA_LONGEST_TRANSACTION_MS = 7_200_000
POSTGRES_PASSWORD = "postgres-open-sesame"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def run(*command: str | Path, cwd: Path | None = None, user: str | None = None) -> None:
    done = subprocess.run(command, cwd=cwd, user=user, capture_output=True, text=True)
    if done.returncode != 0:
        raise ConnectionError(f"{command[0]} has failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def install_jars(sources: Path) -> Path:
    """Returns a folder with the jars that the pom.xml in `sources` depends on."""
    jars = ROOT / "build" / sources.name / "lib"
    pom, stamp = sources / "pom.xml", jars / "installed"
    if not stamp.exists() or stamp.read_text() != pom.read_text():
        shutil.rmtree(jars, ignore_errors=True)
        folders = [f"-Dmaven.repo.local={ROOT}/build/maven", f"-DoutputDirectory={jars}"]
        run("mvn", "--batch-mode", "--quiet", "--file", pom, *folders, COPY_JARS)
        stamp.write_text(pom.read_text())
    return jars


class Service:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="weir-service-"))
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        raise NotImplementedError

    def _launch(self, command: list[str], is_ready: Callable[[str], bool], user: str | None = None) -> None:
        log = self.folder / "output"
        with log.open("w") as output:
            self._process = subprocess.Popen(
                command, cwd=self.folder, user=user, stdout=output, stderr=output
            )
        deadline = time.monotonic() + 2 * TIMEOUT_S
        while not is_ready(log.read_text()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise ConnectionError(f"{command[0]} has not started:\n{log.read_text()[-4000:]}")
            time.sleep(0.1)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        if self._process:
            self._process.send_signal(how)
            self._process.wait()

    def restart(self) -> None:
        """As after a crash. Its ports stay the same."""
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)


class Kafka(Service):
    """`address` is open to all. `guarded_address` needs TLS, with `certificate`, and a password.

    Unless it `is_measured`, its JVM is tuned to start with little work.
    """

    def __init__(self, is_measured: bool = False) -> None:
        super().__init__()
        jars = install_jars(KAFKA_SOURCES)
        self.address, self.guarded_address, controller = (f"127.0.0.1:{free_port()}" for _ in range(3))
        self.certificate = self.folder / "certificate"
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
        run("openssl", *request.split(), "-keyout", "key", "-out", "certificate", cwd=self.folder)
        (self.folder / "identity").write_text(
            (self.folder / "key").read_text() + self.certificate.read_text()
        )
        listeners = f"PLAINTEXT://{self.address},SASL_SSL://{self.guarded_address}"
        login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
        users = " ".join(f'user_{user}="{KAFKA_PASSWORD}"' for user in (KAFKA_USER, *KAFKA_GUESTS))
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": f"{login} {users};",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:ANONYMOUS;User:{KAFKA_USER}",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "identity",
            "log.dirs": "data",
            "log.cleaner.backoff.ms": 200,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.max.timeout.ms": KAFKA_LONGEST_TRANSACTION_MS,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
        }
        (self.folder / "settings").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        tuning = ["-Xmx768m"] if is_measured else ["-Xmx384m", "-XX:TieredStopAtLevel=1"]
        self._java = ["java", *tuning, "-XX:+UseSerialGC", "-cp", f"{jars}/*"]
        formatting = ["format", "--config", "settings", "--cluster-id", "d2Vpci10ZXN0LWNsdXN0ZQ"]
        run(*self._java, "kafka.tools.StorageTool", *formatting, cwd=self.folder)

    def start(self) -> None:
        self._launch([*self._java, "kafka.Kafka", "settings"], lambda log: "Kafka Server started" in log)

    def administer(self, action: str, topic: str, number: int) -> None:
        """See Topics.java."""
        run(*self._java, KAFKA_SOURCES / "Topics.java", self.address, action, topic, str(number))

    def allow(self, *rights: str) -> None:
        """Each is a guest, an operation, a kind of resource and a prefix: `sink READ GROUP weir-`."""
        run(*self._java, KAFKA_SOURCES / "Rights.java", self.address, *rights)


class Postgres(Service):
    def __init__(self) -> None:
        super().__init__()
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.port = free_port()
        self.url = f"postgres://postgres:{POSTGRES_PASSWORD}@127.0.0.1:{self.port}/postgres"
        (self.folder / "password").write_text(POSTGRES_PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
        flags = (
            "--username=postgres --pwfile=password --auth=scram-sha-256 --encoding=UTF8 --no-locale --no-sync"
        )
        run(self._programs / "initdb", *flags.split(), "data", cwd=self.folder, user=self._user)

    def start(self) -> None:
        command = [
            str(self._programs / "postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            "--wal_level=logical",
        ]
        self._launch(command, lambda log: "ready to accept connections" in log, self._user)

    def url_of(self, database: str) -> str:
        return f"{self.url.rpartition('/')[0]}/{database}"

    def execute(self, database: str, sql: str) -> None:
        run(self._programs / "psql", "--no-psqlrc", "--command", sql, self.url_of(database))

    def stop(self, how: signal.Signals = signal.SIGQUIT) -> None:
        """SIGQUIT is its crash that leaves no process behind."""
        super().stop(how)
