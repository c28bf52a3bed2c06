"""Jobs between topics: new partitions, transactions, and going on after a failure."""

import http.client
import re
import signal
import subprocess
import tarfile
import urllib.request

import pytest
from flink_jobs import TIMEOUT_S, launch, outcome, weir_flink
from transactions import ABORTED, ONGOING, changes_of, count_in_state, prefixes_of

from connectors.helpers import Topic, wait_for
from support.programs import ROOT
from support.services import KAFKA_LONGEST_TRANSACTION_MS, free_port

COPY = "SELECT k FROM s"
COUNTS = "SELECT k, window_start, count(*) FROM s [TUMBLE 100] GROUP BY k"
NO_CHECKPOINTS = "-Dexecution.checkpointing.min-pause=1h"


def pipeline(source, target, query, options=""):
    return f"""
        CREATE STREAM s (k TEXT, ts BIGINT, WATERMARK FOR ts AS ts) WITH ({source.options}, format = 'csv');
        CREATE SINK o WITH ({target.options}, format = 'csv'{options}) AS {query}"""


def awaits_output(topic, *expected):
    wait_for(lambda: sorted(topic.values()), list(expected), TIMEOUT_S)


def kept_checkpoint(done):
    found = re.search(r"--from-savepoint (\S+)", done.stderr)
    assert found, done.stderr
    return found[1]


def test_a_new_partition_is_read_and_its_rows_are_not_late(kafka, cluster, tmp_path):
    source, target = Topic(kafka), Topic(kafka)
    job = cluster.submit(tmp_path, pipeline(source, target, COUNTS), "--parallelism", 2)
    source.send("a,1", "a,100")
    awaits_output(target, "a,0,1")

    source.grow(2)
    source.send("a,200")
    job.awaits_checkpoint()
    source.send("a,150", "a,200", partition=1)
    awaits_output(target, "a,0,1", "a,100,2")


def test_two_jobs_write_one_topic_apart(kafka, cluster, tmp_path):
    source, target = Topic(kafka), Topic(kafka)
    jobs = [cluster.submit(tmp_path, pipeline(source, target, COPY)) for _ in range(2)]
    source.send("a,1")
    wait_for(lambda: len(prefixes_of(target)), 2)
    awaits_output(target, "a", "a")
    assert [job.checkpoints("restored") for job in jobs] == [0, 0]


def test_transactions_have_the_brokers_longest_time_out(kafka, cluster, tmp_path):
    source, target = Topic(kafka), Topic(kafka)
    cluster.submit(tmp_path, pipeline(source, target, COPY))
    source.send("a,1")
    awaits_output(target, "a")
    assert {change.timeout_ms for change in changes_of(target)} == {KAFKA_LONGEST_TRANSACTION_MS}


def test_a_job_that_is_restored_after_its_transaction_has_timed_out_says_so(kafka, cluster, tmp_path):
    source, target = Topic(kafka), Topic(kafka)
    script = pipeline(source, target, COPY, ", kafka.transaction.timeout.ms = 3000")
    job = cluster.submit(tmp_path, script, NO_CHECKPOINTS)
    source.send("lost,1")
    wait_for(lambda: job.state() and len(prefixes_of(target)), 1)
    savepoint = job.savepoint(tmp_path / "savepoints")
    job.cancel()
    wait_for(lambda: count_in_state(target, ABORTED), 1)

    script = pipeline(source, target, COPY)
    done = weir_flink(tmp_path, script, "run", *cluster.flags(), "--from-savepoint", savepoint)
    assert done.returncode == 1 and 'output of sink "o" is lost' in done.stderr, done.stderr

    consent = re.search(r"weir\.accept-loss=\d+", done.stderr)[0]
    cluster.submit(tmp_path, script, "--from-savepoint", savepoint, "-D", consent)
    source.send("next,2")
    awaits_output(target, "next")


def test_transactions_that_could_not_last_until_their_checkpoint_are_refused(kafka, tmp_path):
    script = pipeline(Topic(kafka), Topic(kafka), COPY)
    done = weir_flink(
        tmp_path, script, "run", f"-Dexecution.checkpointing.interval={KAFKA_LONGEST_TRANSACTION_MS}"
    )
    assert (done.returncode, done.stdout) == (1, "") and "before their checkpoint" in done.stderr


@pytest.mark.parametrize("is_local", [True, False], ids=["local", "cluster"])
def test_a_job_that_fails_goes_on_from_its_last_checkpoint(kafka, cluster, tmp_path, is_local):
    source, target = Topic(kafka), Topic(kafka)
    query = f"{COUNTS} HAVING length(k) = 1"
    flags = ["-Dexecution.checkpointing.interval=1s"] if is_local else cluster.flags()
    with launch(
        tmp_path, pipeline(source, target, query, ", memory_limit = '4MB'"), "run", *flags
    ) as process:
        source.send("a,1", "b,100")
        awaits_output(target, "a,0,1")
        source.send(*(f"{n:0>10000},100" for n in range(500)))
        done = outcome(process)
    assert done.returncode == 1 and "SQLSTATE 53200" in done.stderr, done.stderr
    if is_local:
        assert [folder.stat().st_mode & 0o777 for folder in tmp_path.glob("weir-checkpoints-*")] == [0o700]
    else:
        assert list(cluster.checkpoints.glob(f"{done.stdout.strip()}/chk-*/_metadata"))

    cluster.submit(tmp_path, pipeline(source, target, query), "--from-savepoint", kept_checkpoint(done))
    source.send("c,200")
    awaits_output(target, "a,0,1", "b,100,1")


def test_an_interrupted_job_leaves_no_transaction_open(kafka, tmp_path):
    source, target = Topic(kafka), Topic(kafka)
    source.send("a,1")
    with launch(tmp_path, pipeline(source, target, COPY), "run", NO_CHECKPOINTS) as process:
        wait_for(lambda: count_in_state(target, ONGOING), 1, TIMEOUT_S)
        process.send_signal(signal.SIGTERM)
        outcome(process)
    assert count_in_state(target, ONGOING) == 0
    assert not list(tmp_path.glob("weir-checkpoints-*"))


def answers_rest(port):
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/jobs", timeout=5) as reply:
            return reply.status == 200
    except (OSError, http.client.HTTPException):
        return False


@pytest.mark.parametrize("is_asked_for", [False, True])
def test_a_local_job_answers_rest_only_on_a_port_that_was_asked_for(kafka, tmp_path, is_asked_for):
    source, target = Topic(kafka), Topic(kafka)
    source.send("a,1")
    wanted = [free_port()] if is_asked_for else []
    flags = [NO_CHECKPOINTS, *(f"-Drest.bind-port={port}" for port in wanted)]
    with launch(tmp_path, pipeline(source, target, COPY), "run", *flags) as process:
        wait_for(lambda: count_in_state(target, ONGOING), 1, TIMEOUT_S)
        sockets = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
        ports = [int(line.split()[3].rpartition(":")[2]) for line in sockets if f"pid={process.pid}," in line]
        assert ports and [port for port in ports if answers_rest(port)] == wanted


def test_a_savepoint_of_the_first_release_is_still_restored(kafka, cluster, tmp_path):
    """It was taken at parallelism 1, after the first two messages and the commit of a,0,1."""
    source, target = Topic(kafka, name="stored-source"), Topic(kafka, name="stored-target")
    source.send("a,1", "a,100", "a,150", "a,200")
    with tarfile.open(ROOT / "tests/stored/flink-savepoint-1.tar.gz") as archive:
        archive.extractall(tmp_path / "savepoint")
    cluster.submit(
        tmp_path,
        pipeline(source, target, COUNTS),
        "--parallelism",
        2,
        "--from-savepoint",
        tmp_path / "savepoint",
    )
    awaits_output(target, "a,100,2")


def test_the_value_of_a_variable_does_not_travel_with_the_job(kafka, cluster, tmp_path):
    topic = Topic(kafka)
    script = """CREATE STREAM s (n INT) WITH (connector = 'kafka', brokers = env('OWN'), topic = {});
                CREATE SINK k WITH (connector = 'blackhole') AS SELECT * FROM s"""
    variables = {"OWN": kafka.address, "TOPIC": topic.name}
    for spelling, cause in [
        (f"'{topic.name}'", '"OWN" is not set on the cluster'),
        ("env('TOPIC')", '"topic" of "s" cannot come from env() on a cluster'),
    ]:
        failed = weir_flink(tmp_path, script.format(spelling), "run", *cluster.flags(), **variables)
        assert failed.returncode == 1 and cause in failed.stderr, failed.stderr
