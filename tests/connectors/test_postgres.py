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


LONG_NAME = "n" * 70


@pytest.mark.parametrize("key", ["", ", key = 'id'"])
@pytest.mark.parametrize(
    ("value", "column", "expected"),
    [
        ("""'{"a":1}'::TEXT AS x""", "x jsonb", '{"a": 1}'),
        ("""'{"a":1}'::TEXT AS x""", "x json", '{"a":1}'),
        ("""'{"a":1}'::TEXT AS x""", "x document", '{"a": 1}'),
        ("'null'::JSONB AS x", "x jsonb", "null"),
        ("""'"a"'::JSONB AS x""", "x text", '"a"'),
        ("ARRAY[1, NULL] AS x", "x text", "{1,NULL}"),
        ("""ARRAY['null', '"a"']::JSONB[] AS x""", "x jsonb[]", r'{"null","\"a\""}'),
        ("true AS x", "x text", "t"),
        ("'2020-01-02 03:04'::TIMESTAMP AS x", "x text", "2020-01-02 03:04:00"),
        ("1.005 AS x", "x numeric(5, 2)", "1.01"),
        ("'(1,a)'::TEXT AS x", "x pair", "(1,a)"),
        (f"7 AS {LONG_NAME}", f"{LONG_NAME} int", "7"),
        ("7 AS x", "x int, omitted required DEFAULT 1", "7"),
    ],
)
def test_a_value_means_the_same_with_a_key_and_without(weir, database, options, key, value, column, expected):
    database(
        "CREATE DOMAIN document AS jsonb; CREATE DOMAIN required AS int NOT NULL;"
        f" CREATE TYPE pair AS (n int, s text); CREATE TABLE t (id int, {column})"
    )
    weir("CREATE STREAM s (id INT); INSERT INTO s VALUES (1), (NULL)")
    weir(f"CREATE SINK k WITH ({options}, table = 't'{key}) AS SELECT id, {value} FROM s")
    assert database(f"SELECT {column.split()[0]}::text FROM t") == [(expected,)] * 2


def test_a_keyed_row_is_neither_cut_to_fit_nor_missed_for_being_rounded(weir, database, options):
    database("CREATE DOMAIN required AS varchar(3) NOT NULL; CREATE TABLE t (k numeric(5, 1), x required)")
    weir("CREATE TABLE s (k NUMERIC, x TEXT); INSERT INTO s VALUES (1.26, 'a'), (2, 'b')")
    weir(f"CREATE SINK k WITH ({options}, table = 't', key = 'k') AS SELECT * FROM s")
    weir("DELETE FROM s WHERE k = 2; UPDATE s SET x = 'c'")
    wait_for(lambda: database("SELECT k::text, x FROM t"), [("1.3", "c")])
    weir("UPDATE s SET x = 'long'")
    assert "value too long" in weir.awaits_status("k", "retrying")


@pytest.mark.parametrize("key", ["", ", key = 'at'"])
@pytest.mark.parametrize(("zone", "utc"), [("UTC", "12:00"), ("Asia/Tokyo", "03:00"), ("-2.5", "14:30")])
def test_a_timestamp_is_in_the_zone_of_the_sink(weir, database, postgres, key, zone, utc):
    in_new_york = f"{postgres.url}?options=-cTimeZone%3DAmerica/New_York"
    database("CREATE TABLE t (at timestamptz, wall timestamp)")
    weir(f"SET TIME ZONE '{zone}'; CREATE STREAM s (at TIMESTAMP); INSERT INTO s VALUES ('2020-01-02 12:00')")
    weir(
        f"CREATE SINK k WITH (connector = 'postgres', url = '{in_new_york}', table = 't'{key})"
        " AS SELECT at, at::TIMESTAMPTZ AS wall FROM s"
    )
    assert database("SELECT to_char(at AT TIME ZONE 'UTC', 'HH24:MI'), to_char(wall, 'HH24:MI') FROM t") == [
        (utc, "12:00")
    ]


@pytest.mark.parametrize(
    ("value", "column", "on_delete"),
    [
        ("n || '@x'", "text NOT NULL UNIQUE CHECK (x LIKE '%@%')", "NO ACTION"),
        ("n", "int, EXCLUDE (x WITH =)", "NO ACTION"),
        ("n || '@x'", "text UNIQUE CHECK (x LIKE '%@%')", "CASCADE"),
        ("n || '@x'", "varchar(9) NOT NULL); CREATE UNIQUE INDEX ON t (lower(x)", "CASCADE"),
        ("n", "int NOT NULL UNIQUE", "CASCADE"),
        ("DATE '2020-01-01' + n", "date NOT NULL UNIQUE", "RESTRICT"),
    ],
)
def test_rows_may_trade_unique_values(weir, database, options, value, column, on_delete):
    database(
        "CREATE TABLE t (id int UNIQUE, own int GENERATED ALWAYS AS IDENTITY,"
        f" twice int GENERATED ALWAYS AS (id * 2) STORED, x {column});"
        f" CREATE TABLE children (parent int REFERENCES t (id) ON DELETE {on_delete})"
    )
    weir("CREATE TABLE s (id INT, n INT); INSERT INTO s VALUES (1, 1), (2, 2), (NULL, 3), (4, 4)")
    query = f"SELECT id, {value} AS x FROM s"
    weir(f"CREATE SINK k WITH ({options}, table = 't', key = 'id') AS {query}")
    database("INSERT INTO children VALUES (1), (2)")
    own = database("SELECT id, own FROM t ORDER BY id")
    for change in ("3 - n WHERE n < 3", "n % 4 + 1", "n + 1"):
        weir(f"UPDATE s SET n = {change}")
        expected = [(x,) for _, x in weir(f"{query} ORDER BY id")]
        wait_for(lambda: database("SELECT x::text FROM t ORDER BY id"), expected)
    assert database("SELECT id, own FROM t ORDER BY id") == own
    assert database("SELECT * FROM children") == [(1,), (2,)]


def test_two_rows_that_keep_one_unique_value_hold_the_sink_up(weir, database, options):
    database("CREATE TABLE t (id int PRIMARY KEY, x int UNIQUE)")
    weir("CREATE TABLE s (id INT, x INT); INSERT INTO s VALUES (1, 1), (2, 2)")
    weir(f"CREATE SINK k WITH ({options}, table = 't', key = 'id') AS SELECT * FROM s")
    weir("UPDATE s SET x = 5")
    assert 'violates unique constraint "t_x_key"' in weir.awaits_status("k", "retrying")
    assert database("SELECT * FROM t ORDER BY id") == [(1, 1), (2, 2)]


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
