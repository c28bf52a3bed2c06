"""On a real cluster, a job's committed output is that of an undisturbed run, whatever happens in between."""

import gzip
import json
import re
import time
from collections import Counter
from pathlib import Path

from flink_jobs import IS_FULL, TIMEOUT_S, run_job, sinks, weir_flink
from transactions import prefixes_of

from connectors.helpers import Topic, wait_for
from support.services import KAFKA_PASSWORD, KAFKA_USER
from support.sinks import run_on_one_server, written

NAMES = ["q2", "q11", "q17", "match", "hll"] + [
    "q8",
    "q12",
    "q13",
    "q18",
    "q19",
    "q20",
    "over",
    "sketch",
] * IS_FULL


def test_files_through_a_killed_task_manager_and_a_rescale(nexmark, cluster, tmp_path):
    bids = Path(re.findall(r"path = '(.*?)'", nexmark)[-1])
    (tmp_path / "bid.csv.gz").write_bytes(gzip.compress(bids.read_bytes(), 1))
    script = f"""{nexmark} {sinks(*NAMES)}
        CREATE STREAM packed (bidder INT, ts TIMESTAMP) WITH (connector = 'file', path = '../bid.csv.gz');
        CREATE SINK unpacked WITH (connector = 'file', path = 'unpacked.csv') AS SELECT * FROM packed"""
    run_on_one_server(script, tmp_path / "shell")
    expected = {name: written(tmp_path / f"shell/{name}.csv") for name in [*NAMES, "unpacked"]}

    def committed():
        """In bytes, since the job could end while its rows were being counted."""
        return sum(part.stat().st_size for part in (tmp_path / "job/q17.csv").glob("part-*"))

    # It would take three minutes, so all that follows is in mid-run, also on a loaded machine.
    size = bids.stat().st_size
    slowly = [f"-Dweir.file-rate={size // 180}", f"-Dweir.batch-size={size // 600}"]
    job = cluster.submit(tmp_path / "job", script, "--parallelism", 2, *slowly)
    wait_for(lambda: job.state() and committed() > 0, True, TIMEOUT_S)
    cluster.task_managers[0].restart()
    wait_for(lambda: job.checkpoints("restored") > 0, True, TIMEOUT_S)
    before = committed()
    wait_for(lambda: job.state() and committed() > before, True, TIMEOUT_S)
    savepoint = job.stop_with_savepoint(tmp_path / "savepoints")
    assert written(tmp_path / "job/q17.csv")[0].total() < expected["q17"][0].total()

    changed = script.replace("SESSION 10", "SESSION 20")
    refused = weir_flink(
        tmp_path / "changed", changed, "run", *cluster.flags(), "--from-savepoint", savepoint
    )
    assert refused.returncode == 1 and "the state was saved by another query" in refused.stderr

    run_job(tmp_path / "job", script, *cluster.flags(), "--parallelism", 4, "--from-savepoint", savepoint)
    for name in expected:
        assert written(tmp_path / f"job/{name}.csv") == expected[name], name


def test_kafka_through_a_killed_task_manager_and_a_rescale(kafka, cluster, tmp_path):
    events, windows, totals = Topic(kafka, 3), Topic(kafka, 2), Topic(kafka, 2)
    guarded = f"""connector = 'kafka', brokers = '{kafka.guarded_address}', topic = '{events.name}',
        kafka.security.protocol = 'sasl_ssl', kafka.ssl.ca.location = '{kafka.certificate}',
        kafka.sasl.mechanism = 'PLAIN', kafka.sasl.username = '{KAFKA_USER}',
        kafka.sasl.password = env('PASSWORD')"""
    script = f"""
        CREATE STREAM s (k INT METADATA FROM 'key', v INT, ts BIGINT METADATA FROM 'timestamp',
                         WATERMARK FOR ts AS ts) WITH ({guarded});
        CREATE SINK windows WITH ({windows.options}, format = 'csv') AS
            SELECT k, window_start, sum(v) FROM s [TUMBLE 100] GROUP BY k;
        CREATE SINK totals WITH ({totals.options}, key = 'k') AS
            SELECT k, count(*) AS n FROM s GROUP BY k HAVING count(*) < 100 OR k > 0"""
    sums = Counter()
    epoch = int(time.time()) * 1000  # Kafka purges messages whose timestamps are old

    def send(first, end):
        for n in range(first, end):
            events.producer.produce(
                events.name, json.dumps({"v": n}), str(n % 10), partition=n % 3, timestamp=epoch + n
            )
            sums[f"{n % 10},{epoch + n // 100 * 100}"] += n
        events.send()

    job = cluster.submit(tmp_path, script, "--parallelism", 2, PASSWORD=KAFKA_PASSWORD)
    send(100, 1050)
    wait_for(lambda: job.state() and len(windows.values()), 90)
    send(1050, 2050)
    cluster.task_managers[1].restart()
    send(2050, 3050)
    wait_for(lambda: job.state() and len(windows.values()), 290)
    savepoint = job.stop_with_savepoint(tmp_path / "savepoints")

    send(3050, 4003)
    events.send("not JSON", key="1", timestamp=epoch + 4002)
    events.send(
        {"v": 1}, key="1", timestamp=epoch + 150, partition=1
    )  # the slowest, so that it is judged at once
    job = cluster.submit(
        tmp_path, script, "--parallelism", 4, "--from-savepoint", savepoint, PASSWORD=KAFKA_PASSWORD
    )
    job.awaits_tasks()
    # Each sink reads the topic for itself, and only a window leaves a late row out.
    wait_for(lambda: (job.metric("malformedRows"), job.metric("lateRows")), (2, 1))
    assert job.metric("nativeBytes") > 0
    wait_for(lambda: job.state() and (len(windows.values()), len(totals.values())), (390, 3613))
    job.awaits_checkpoint()
    job.cancel()

    assert sorted(windows.values()) == sorted(
        f"{group},{total}" for group, total in sums.items() if not group.endswith(f",{epoch + 4000}")
    )
    changes = {
        k: [value and json.loads(value)["n"] for key, value in totals.read() if json.loads(key)["k"] == k]
        for k in (0, 1, 5)
    }
    assert changes == {0: [*range(1, 100), None], 1: list(range(1, 393)), 5: list(range(1, 391))}
    assert len(prefixes_of(windows)) == len(prefixes_of(totals)) == 1
