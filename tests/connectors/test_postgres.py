import threading

import pytest

from helpers import wait_for
from support.services import POSTGRES_PASSWORD, free_port
from support.wire import SqlError


@pytest.fixture
def options(postgres):
    return f"connector = 'postgres', url = '{postgres.url}'"


@pytest.mark.parametrize("key", ["", ", key = 'id'"])
def test_every_type_arrives_as_it_is(weir, database, options, key):
    columns = """id INT, "Odd ""name" TEXT, ok BOOLEAN, x DOUBLE PRECISION, price NUMERIC(30, 10), raw BYTEA,
                 born DATE, at TIMESTAMP, atz TIMESTAMPTZ, span INTERVAL, doc JSONB"""
    values = r"""(1, E'it''s\t"a"\\\n); DROP TABLE t; --', true, 0.1,
                  12345678901234567890.0123456789, '\x00ff',
                  '2020-02-29', '2020-01-02 03:04:05.678901', '2020-01-02 03:04:05+02',
                  '1 month -2 days 00:00:03',
                  '{"a": [1, "b"]}'),
                 (2, '', false, 'NaN', -1, '', NULL, NULL, NULL, NULL, '"text"')"""
    database(f'CREATE TABLE "T x" ({columns}); CREATE TABLE expected ({columns})')
    database(f"INSERT INTO expected VALUES {values}")
    weir(f"CREATE STREAM s ({columns}); INSERT INTO s VALUES {values}")
    weir(f"""CREATE SINK k WITH ({options}, table = 'public."T x"'{key}) AS SELECT * FROM s""")
    assert database('SELECT t::text FROM "T x" t ORDER BY id') == database(
        "SELECT t::text FROM expected t ORDER BY id"
    )


def test_a_key_keeps_the_table_equal_to_the_relation(weir, database, options):
    database("CREATE TABLE totals (k TEXT, n BIGINT, note TEXT DEFAULT 'new')")
    weir("CREATE TABLE t (k TEXT, n INT); INSERT INTO t VALUES ('a', 1), ('b', 2), (NULL, 3)")
    weir(
        f"CREATE SINK k WITH ({options}, table = 'totals', key = 'k')"
        " AS SELECT k, sum(n) AS n FROM t GROUP BY k"
    )
    database("UPDATE totals SET note = 'mine'")
    weir("DELETE FROM t WHERE k = 'b'; INSERT INTO t VALUES ('a', 10), (NULL, 10), ('c', 4)")
    weir.awaits_delivery("k")
    assert database("SELECT * FROM totals ORDER BY k") == [
        ("a", 11, "mine"),
        ("c", 4, "new"),
        (None, 13, "mine"),
    ]
    weir("TRUNCATE t")
    wait_for(lambda: database("SELECT * FROM totals"), [])


def test_no_reader_sees_half_a_step(weir, database, options):
    database("CREATE TABLE accounts (id INT PRIMARY KEY, balance INT)")
    weir(
        "CREATE TABLE t (id INT PRIMARY KEY, balance INT);"
        " INSERT INTO t SELECT n, 0 FROM generate_series(1, 2000) g(n)"
    )
    weir(f"CREATE SINK k WITH ({options}, table = 'accounts', key = 'id') AS SELECT * FROM t")
    writer = threading.Thread(target=lambda: [weir("UPDATE t SET balance = balance + 1") for _ in range(60)])
    writer.start()
    seen = set()

    def least():
        ((count, low, high),) = database("SELECT count(*), min(balance), max(balance) FROM accounts")
        seen.add((count, high - low))
        return low

    wait_for(least, 60)
    writer.join()
    assert seen == {(2000, 0)}


def test_a_row_that_the_table_refuses_holds_the_sink_up_until_the_table_is_mended(weir, database, options):
    database("CREATE TABLE t (n INT CONSTRAINT small CHECK (n < 10))")
    weir(f"CREATE STREAM s (n INT); CREATE SINK k WITH ({options}, table = 't') AS SELECT * FROM s")
    weir("INSERT INTO s VALUES (1), (50), (2)")
    assert 'violates check constraint "small"' in weir.awaits_status("k", "retrying")
    database("ALTER TABLE t DROP CONSTRAINT small")
    weir.awaits_delivery("k")
    assert database("SELECT * FROM t") == [(1,), (50,), (2,)]


def test_a_key_that_two_rows_have_fails_the_sink(weir, database, options):
    database("CREATE TABLE t (k INT, n INT)")
    weir(
        "CREATE TABLE s (k INT, n INT); CREATE SINK k"
        f" WITH ({options}, table = 't', key = 'k') AS SELECT * FROM s"
    )
    weir("INSERT INTO s VALUES (1, 1)")
    weir("CHECKPOINT")
    weir.restart()
    weir("INSERT INTO s VALUES (1, 2)")
    assert "have the key (1)" in weir.awaits_status("k", "failed")
    wait_for(lambda: database("SELECT * FROM t"), [(1, 1)])


def test_create_fails_with_the_cause(weir, database, postgres, options):
    database("CREATE TABLE t (n INT)")
    weir("CREATE STREAM s (n INT)")
    for given, query, cause in [
        (f"{options}, table = 'absent'", "n", '42P01.*"absent" does not exist'),
        (f"{options}, table = 't; DROP TABLE t'", "n", "invalid name syntax"),
        (f"{options}, table = 't'", "n AS m", '42703.*"m"'),
        (f"{options}, table = 't'", "count(*) AS n", "42703.*weir_diff"),
        (f"{options}, table = 't', key = 'm'", "n", "22023"),
        (
            f"{options.replace(POSTGRES_PASSWORD, 'wrong')}, table = 't'",
            "n",
            "password authentication failed",
        ),
        (f"{options.replace(str(postgres.port), str(free_port()))}, table = 't'", "n", "08006.*refused"),
    ]:
        with pytest.raises(SqlError, match=cause):
            weir(f"CREATE SINK k WITH ({given}) AS SELECT {query} FROM s")
    assert weir("SHOW SINKS") == []
