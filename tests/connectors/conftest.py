from contextlib import ExitStack, closing

import psycopg2
import pytest

from helpers import Weir
from support.programs import BIN, Server
from support.services import Kafka, Postgres


@pytest.fixture(scope="session")
def kafka():
    if BIN.parent.name == "races":
        pytest.skip("ThreadSanitizer does not know librdkafka's threads")
    with Kafka() as broker:
        yield broker


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def database(postgres):
    """Runs SQL in PostgreSQL, whose schema starts empty."""

    def query(sql):
        with closing(psycopg2.connect(postgres.url)) as connection, connection, connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else None

    query("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return query


@pytest.fixture
def start(tmp_path):
    """Starts a server, which reads the environment then."""
    (tmp_path / "files").mkdir()
    with ExitStack() as stack:

        def started(*flags, data="data"):
            flags = ("--set=wait_for_queries=on", *flags)
            server = Server("--file-root", str(tmp_path / "files"), *flags, data=data and tmp_path / data)
            return Weir(stack.enter_context(server), tmp_path / "files")

        yield started


@pytest.fixture
def weir(start):
    return start()
