import io
from contextlib import closing

import psycopg2
import psycopg2.errors
import pytest

from samples import (
    CREATE_SAMPLES,
    CREATE_TOTAL,
    DECODED_VALUES,
    NULLS,
    SELECT_SAMPLES,
    VALUES,
    insert_samples,
)


@pytest.fixture
def connection(server):
    with closing(psycopg2.connect(server.url)) as opened:
        yield opened


def fetch(connection, sql):
    cursor = connection.cursor()
    cursor.execute(sql)
    return [[bytes(v) if isinstance(v, memoryview) else v for v in row] for row in cursor]


def test_every_type_goes_in_as_a_parameter_and_comes_back(connection):
    cursor = connection.cursor()
    cursor.execute(CREATE_SAMPLES)
    cursor.executemany(insert_samples("%s"), [VALUES, NULLS])
    assert cursor.rowcount == 2
    connection.commit()
    assert fetch(connection, SELECT_SAMPLES) == [DECODED_VALUES, NULLS]


def test_copy_in_is_seen_by_others_at_commit(connection, raw):
    raw.query("CREATE TABLE t (n INT, name TEXT)")
    connection.cursor().copy_from(io.StringIO("1\ta\n2\t\\N\n"), "t")
    assert raw.query("SELECT * FROM t") == []
    connection.commit()
    assert raw.query("SELECT * FROM t ORDER BY n") == [["1", "a"], ["2", None]]


def test_a_subscription_is_live_and_can_be_canceled(connection, raw):
    raw.query(CREATE_TOTAL)
    changes = []

    class Receiver(io.TextIOBase):
        def write(self, line):
            changes.append(line.split()[-2:])
            if len(changes) == 1:
                raw.query("INSERT INTO s VALUES (7)")
            elif len(changes) == 3:
                connection.cancel()

    with pytest.raises(psycopg2.errors.QueryCanceled):
        connection.cursor().copy_expert("COPY (SUBSCRIBE total) TO STDOUT", Receiver())
    assert changes == [["1", "0"], ["-1", "0"], ["1", "1"]]
    connection.rollback()
    assert fetch(connection, "SELECT 1") == [[1]]


def test_a_named_cursor_follows_a_subscription(connection, raw):
    raw.query(CREATE_TOTAL)
    cursor = connection.cursor("c")
    cursor.execute("SUBSCRIBE total")
    assert cursor.fetchone()[2:] == (1, 0)
    raw.query("INSERT INTO s VALUES (7)")
    assert [row[2:] for row in cursor.fetchmany(2)] == [(-1, 0), (1, 1)]


def test_reset_puts_settings_back(connection):
    connection.cursor().execute("SET TIME ZONE 'Europe/Berlin'")
    connection.commit()
    assert connection.get_parameter_status("TimeZone") == "Europe/Berlin"
    connection.reset()
    assert connection.get_parameter_status("TimeZone") == "UTC"
