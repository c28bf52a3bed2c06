import pytest
from bench.queries import INPUTS
from flink_jobs import EVENTS, Cluster

from support.programs import IS_SANITIZED, run_shell
from support.services import KAFKA_PASSWORD, Kafka


@pytest.fixture(scope="session", autouse=True)
def built():
    if IS_SANITIZED:
        pytest.skip("a sanitizer's library cannot be loaded into a JVM")


@pytest.fixture(scope="session")
def nexmark(tmp_path_factory):
    """CREATE STREAM for files of people, auctions and bids, which span 150 seconds."""
    folder = tmp_path_factory.mktemp("nexmark")
    declared = []
    for name, columns in INPUTS.items():
        generator = (
            f"connector = 'nexmark', rows = {EVENTS}, ts.step = '{150_000_000 // EVENTS} microseconds'"
        )
        stream = f"CREATE STREAM {name} ({columns}, WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)"
        file = f"connector = 'file', path = '{folder / name}.csv'"
        shell = run_shell(
            "-c", f"{stream} WITH ({generator}); CREATE SINK copy WITH ({file}) AS SELECT * FROM {name}"
        )
        assert shell.returncode == 0, shell.stderr
        declared.append(f"{stream} WITH ({file});\n")
    return "".join(declared)


@pytest.fixture(scope="session")
def shared_cluster():
    """Its processes, also those that are restarted, have the variable PASSWORD."""
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("PASSWORD", KAFKA_PASSWORD)
        with Cluster() as running:
            yield running


@pytest.fixture
def cluster(shared_cluster):
    """A job that a test leaves running would keep its slots from the next."""
    yield shared_cluster
    shared_cluster.cancel_jobs()


@pytest.fixture(scope="session")
def kafka():
    with Kafka() as broker:
        yield broker
