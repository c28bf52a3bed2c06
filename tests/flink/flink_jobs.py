"""weir-flink, and a Flink cluster of real processes on loopback. WEIR_FLINK=all makes the tests large."""

import json
import os
import subprocess
import urllib.request
from contextlib import ExitStack, contextmanager

from bench.queries import SCALING_OUT

from connectors.helpers import wait_for
from support.programs import BIN
from support.services import Service, free_port

IS_FULL = os.environ.get("WEIR_FLINK") == "all"
EVENTS = 500_000 if IS_FULL else 30_000
TIMEOUT_S = 600 if IS_FULL else 120
# These JVMs end too soon for the second compiler to pay.
JAVA_OPTIONS = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


def file_sink(name, sql):
    return f"CREATE SINK \"{name}\" WITH (connector = 'file', path = '{name}.csv') AS {sql};\n"


def sinks(*names):
    return "".join(file_sink(name, SCALING_OUT[name].sql) for name in names)


@contextmanager
def launch(folder, script, *arguments, **variables):
    folder.mkdir(exist_ok=True)
    (folder / "job.sql").write_text(script)
    with subprocess.Popen(
        [BIN / "weir-flink", *map(str, arguments), "job.sql"],
        cwd=folder,
        env=os.environ | variables | {"WEIR_JAVA_OPTIONS": " ".join(JAVA_OPTIONS)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def outcome(process):
    stdout, stderr = process.communicate(timeout=TIMEOUT_S)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def weir_flink(folder, script, *arguments, **variables):
    with launch(folder, script, *arguments, **variables) as process:
        return outcome(process)


def run_job(folder, script, *flags, **variables):
    done = weir_flink(folder, script, "run", *flags, **variables)
    assert done.returncode == 0, done.stderr
    return done


class FlinkProcess(Service):
    """Its class path has Flink alone, so all of Weir's must come with the job."""

    def __init__(self, main, settings, ready):
        super().__init__()
        self._main, self._ready = main, ready
        folders = {"io.tmp.dirs": self.folder, "web.tmpdir": self.folder}
        (self.folder / "config.yaml").write_text(
            "".join(f"{key}: {value}\n" for key, value in (settings | folders).items())
        )

    def start(self):
        opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.lang", "java.util")]
        java = [
            "java",
            *JAVA_OPTIONS,
            *opens,
            "-Xmx1g",
            f"-Djava.io.tmpdir={self.folder}",
            "-cp",
            f"{BIN.parent}/lib/weir-flink/flink/*",
        ]
        self._launch(
            [*java, f"org.apache.flink.runtime.{self._main}", "--configDir", "."],
            lambda log: self._ready in log,
        )


class Cluster(ExitStack):
    """A JobManager, and two TaskManagers with two slots each."""

    def __enter__(self):
        self.address = f"127.0.0.1:{free_port()}"
        hosts = "rest.address rest.bind-address jobmanager.rpc.address jobmanager.bind-host"
        hosts += " taskmanager.host taskmanager.bind-host"
        sizes = {
            "task.heap.size": "512m",
            "task.off-heap.size": "0m",
            "framework.heap.size": "128m",
            "framework.off-heap.size": "128m",
            "network.min": "128m",
            "network.max": "128m",
            "managed.size": "4g",
            "jvm-metaspace.size": "256m",
            "jvm-overhead.min": "192m",
            "jvm-overhead.max": "192m",
        }
        settings = dict.fromkeys(hosts.split(), "127.0.0.1") | {
            f"taskmanager.memory.{key}": size for key, size in sizes.items()
        }
        settings |= {
            "rest.port": self.address.partition(":")[2],
            "jobmanager.rpc.port": free_port(),
            "taskmanager.numberOfTaskSlots": 2,
            "taskmanager.cpu.cores": 1,
            "taskmanager.load-balance.mode": "SLOTS",
            "heartbeat.interval": "500 ms",
            "metrics.fetcher.update-interval": "200 ms",
            "web.refresh-interval": "1 ms",  # for which the REST interface caches its answers
        }
        with ExitStack() as stack:
            manager = FlinkProcess(
                "entrypoint.StandaloneSessionClusterEntrypoint", settings, "Rest endpoint listening"
            )
            self.checkpoints = stack.enter_context(manager).folder / "checkpoints"
            self.task_managers = [
                stack.enter_context(
                    FlinkProcess("taskexecutor.TaskManagerRunner", settings, "Successful registration")
                )
                for _ in range(2)
            ]
            self.push(stack.pop_all())
        return self

    def ask(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"http://{self.address}/{path}", data, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, timeout=TIMEOUT_S
        ) as answer:
            return json.load(answer)

    def flags(self):
        settings = {"dir": self.checkpoints.as_uri(), "interval": "300ms", "min-pause": "200ms"}
        return [
            "--cluster",
            self.address,
            *(f"-Dexecution.checkpointing.{key}={value}" for key, value in settings.items()),
        ]

    def submit(self, folder, script, *flags, **variables):
        return Job(
            self, run_job(folder, script, *self.flags(), "--detach", *flags, **variables).stdout.strip()
        )

    def cancel_jobs(self):
        for job in self.ask("jobs")["jobs"]:
            if job["status"] not in ("FINISHED", "FAILED", "CANCELED"):
                Job(self, job["id"]).cancel()


class Job:
    """Only `metric` may make the JobManager fetch metrics, as /jobs/ID and the pages of its vertices do.

    If a TaskManager is killed during a fetch, the JobManager waits for its answer until web.timeout, which is
    ten minutes. Meanwhile it starts no other fetch, and gives the metrics of all jobs as they were.
    """

    def __init__(self, cluster, identity):
        self._cluster, self._identity, self._path = cluster, identity, f"jobs/{identity}"

    def ask(self, path="", body=None):
        return self._cluster.ask(f"{self._path}{path}", body)

    def state(self):
        found = self.ask("/status")["status"]
        assert found != "FAILED", self.ask("/exceptions")["exceptionHistory"]["entries"][0]["stacktrace"]
        return found

    def awaits(self, state):
        wait_for(self.state, state, TIMEOUT_S)

    def awaits_tasks(self):
        def obstacle():
            jobs = self._cluster.ask("jobs/overview")["jobs"]
            tasks = next(job["tasks"] for job in jobs if job["jid"] == self._identity)
            if 0 < tasks["running"] == tasks["total"]:
                return None
            failures = self.ask("/exceptions")["exceptionHistory"]["entries"]
            return self._cluster.ask("overview"), [failure["stacktrace"] for failure in failures]

        wait_for(obstacle, None, TIMEOUT_S)

    def checkpoints(self, outcome):
        self.state()
        return self.ask("/checkpoints")["counts"][outcome]

    def awaits_checkpoint(self):
        """One that begins from now on."""
        wanted = self.checkpoints("completed") + 2
        wait_for(lambda: self.checkpoints("completed") >= wanted, True, TIMEOUT_S)

    def metric(self, name):
        """Its sum over all operators and their subtasks."""
        total = 0
        for vertex in self.ask()["vertices"]:
            path = f"/vertices/{vertex['id']}/subtasks/metrics"
            for metric in (
                metric["id"] for metric in self.ask(path) if metric["id"].endswith(f".weir.{name}")
            ):
                total += sum(found["sum"] for found in self.ask(f"{path}?get={metric}"))
        return total

    def _save(self, path, body):
        trigger = self.ask(path, body)["request-id"]
        wait_for(lambda: self.ask(f"/savepoints/{trigger}")["status"]["id"], "COMPLETED", TIMEOUT_S)
        operation = self.ask(f"/savepoints/{trigger}")["operation"]
        assert "location" in operation, operation
        return operation["location"]

    def savepoint(self, folder):
        """The job runs on, and commits nothing for it."""
        return self._save("/savepoints", {"target-directory": folder.as_uri()})

    def stop_with_savepoint(self, folder):
        location = self._save("/stop", {"targetDirectory": folder.as_uri()})
        self.awaits("FINISHED")
        return location

    def cancel(self):
        self._cluster.ask(self._path, method="PATCH")
        self.awaits("CANCELED")
