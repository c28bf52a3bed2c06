"""Tables that follow events which a real Debezium engine has captured from a real PostgreSQL server."""

import json
import zlib
from contextlib import closing

import psycopg2
import pytest

from helpers import Topic, wait_for
from support.debezium import Debezium
from support.wire import SqlError

SETTINGS = {
    "defaults": {},
    "strings": {
        "time.precision.mode": "connect",
        "decimal.handling.mode": "string",
        "binary.handling.mode": "hex",
        "hstore.handling.mode": "map",
        "interval.handling.mode": "string",
    },
    "iso": {
        "time.precision.mode": "isostring",
        "decimal.handling.mode": "double",
        "binary.handling.mode": "base64-url-safe",
    },
    "nanos": {"time.precision.mode": "nanoseconds", "binary.handling.mode": "base64"},
}

# Each column's type in PostgreSQL and in Weir, and its values. A second column holds arrays of them.
COLUMNS = {
    "raw": ("bytea", "BYTEA", [r"\x00ff", r"\xfbfffe", ""]),
    "clock": ("time", "INTERVAL", ["15:13:16.945", "00:00"]),
    "short_clock": ("time(3)", "INTERVAL", ["00:00:01.5"]),
    "doc": ("jsonb", "JSONB", ['{"a": [1, "b"]}', "null", '"text"']),
    "day": ("date", "DATE", ["2024-02-29", "1969-12-31", "0044-03-15 BC", "12345-01-01"]),
    "at": ("timestamp", "TIMESTAMP", ["2018-06-20 15:13:16.945", "1970-01-02", "1969-12-31 23:59:59"]),
    "short_at": ("timestamp(3)", "TIMESTAMP", ["2018-06-20 15:13:16.945"]),
    "zoned": ("timestamptz", "TIMESTAMPTZ", ["2018-06-20 15:13:16.945104+02", "0044-03-15 12:00Z BC"]),
    "price": ("numeric(10, 2)", "NUMERIC(12, 3)", ["-123.45", "0.01"]),
    "whole": ("numeric(10, 0)", "BIGINT", ["1234", "-7"]),
    "free": ("numeric", "NUMERIC", ["1234.5", "-0.001"]),
    "ratio": ("float8", "DOUBLE PRECISION", ["1.5", "NaN", "-Infinity"]),
    "ok": ("boolean", "BOOLEAN", ["true", "false"]),
    "word": ("text", "TEXT", ['a "b", {c}', "NULL", ""]),
}
TIMES = ["clock", "short_clock", "at", "short_at"]
DECIMALS = {"price": "base64(2)", "whole": "base64(0)"}
# What a table must be told under each setting, if the events have no schema.
FORMATS = {
    "defaults": {name: "epoch_ms" if "short" in name else "epoch_us" for name in TIMES}
    | DECIMALS
    | {"raw": "base64"},
    "strings": dict.fromkeys(TIMES, "epoch_ms") | {"whole": "text", "raw": "hex"},
    "iso": {"raw": "base64"},
    "nanos": dict.fromkeys(TIMES, "epoch_ns") | DECIMALS | {"raw": "base64"},
}

LARGE = {
    "body": ("text", "TEXT", "repeat('a', 3000)"),
    "raw": ("bytea", "BYTEA", "repeat('b', 3000)::bytea"),
    "doc": ("jsonb", "JSONB", "to_jsonb(repeat('c', 3000))"),
    "pairs": ("hstore", "JSONB", "hstore('k', repeat('d', 3000))"),
    "words": ("text[]", "TEXT[]", "array_fill('e'::text, '{900}')"),
    "raws": ("bytea[]", "BYTEA[]", "array_fill('f'::bytea, '{900}')"),
    "docs": ("jsonb[]", "JSONB[]", "array_fill('[1]'::jsonb, '{900}')"),
    "ints": ("int[]", "INT[]", "array_fill(1, '{900}')"),
    "longs": ("bigint[]", "BIGINT[]", "array_fill(2, '{900}')"),
    "days": ("date[]", "DATE[]", "array_fill('2020-01-01'::date, '{900}')"),
    "ids": ("uuid[]", "TEXT[]", "array_fill(gen_random_uuid(), '{900}')"),
    "floats": ("float8[]", "DOUBLE PRECISION[]", "array_fill(0.5, '{900}')"),
}
LONG = f"{'1' * 29}.{'1' * 9}"
INFINITE = {"day": "DATE", "at": "TIMESTAMP", "short_at": "TIMESTAMP", "zoned": "TIMESTAMPTZ"}


def literal(text):
    return f"$${text}$$"


def definitions():
    typed = ", ".join(f"{name} {kind}, {name}s {kind}[]" for name, (kind, _, _) in COLUMNS.items())
    yield f"CREATE EXTENSION hstore; CREATE TABLE typed (id int PRIMARY KEY, {typed})"
    yield "CREATE TABLE spans (id int PRIMARY KEY, span interval)"
    yield "CREATE TABLE infinite (LIKE typed INCLUDING ALL)"
    for table in ("large", "large_full"):
        large = ", ".join(f"{name} {kind}" for name, (kind, _, _) in LARGE.items())
        yield f"CREATE TABLE {table} (id int PRIMARY KEY, n int, {large})"
        yield from (f"ALTER TABLE {table} ALTER {name} SET STORAGE EXTERNAL" for name in LARGE)
    yield "CREATE TABLE wide (id int PRIMARY KEY, n int, body text, floats float8[])"
    yield "ALTER TABLE wide ALTER body SET STORAGE PLAIN, ALTER floats SET STORAGE EXTERNAL"
    yield "CREATE TABLE digits (id int PRIMARY KEY, n int, body text)"
    yield "ALTER TABLE digits ADD free numeric, ADD fixed numeric(38, 9), ADD bits varbit"
    yield "ALTER TABLE digits ALTER body SET STORAGE PLAIN"
    yield from (f"ALTER TABLE digits ALTER {name} SET STORAGE EXTERNAL" for name in ("free", "fixed", "bits"))
    yield "CREATE TABLE mended (id int PRIMARY KEY, body text, day date)"
    yield "ALTER TABLE mended ALTER body SET STORAGE EXTERNAL"
    for table in ("coded", "coded_full", "emptied"):
        yield f"CREATE TABLE {table} (id int PRIMARY KEY, code text NOT NULL UNIQUE, n int)"
    yield "ALTER TABLE large_full REPLICA IDENTITY FULL; ALTER TABLE coded_full REPLICA IDENTITY FULL"


def typed_rows(first_id):
    for row in range(4):
        values = (
            f"{literal(texts[row]) if row < len(texts) else 'NULL'},"
            f" ARRAY[{', '.join([*map(literal, texts), 'NULL'][row:])}]::{kind}[]"
            for kind, _, texts in COLUMNS.values()
        )
        yield f"INSERT INTO typed VALUES ({first_id + row}, {', '.join(values)})"


def changes():
    yield from typed_rows(10)
    yield "INSERT INTO spans VALUES (1, '-1 day 00:00:01.5'), (2, '-0.5 s')"
    for n, name in enumerate(INFINITE):
        yield f"INSERT INTO infinite (id, {name}) VALUES ({2 * n}, 'infinity'), ({2 * n + 1}, '-infinity')"
    for table in ("large", "large_full"):
        values = ", ".join(value for _, _, value in LARGE.values())
        yield f"INSERT INTO {table} SELECT id, 0, {values} FROM generate_series(1, 2) id"
        yield f"UPDATE {table} SET n = 1"
        yield f"UPDATE {table} SET n = 2, body = repeat('z', 4000), ints = NULL WHERE id = 2"
        yield f"UPDATE {table} SET n = 3"
        yield f"UPDATE {table} SET id = 3 WHERE id = 2"
        yield f"UPDATE {table} SET n = 4 WHERE id = 3"
    for table in ("coded", "coded_full"):
        yield f"INSERT INTO {table} SELECT id, 'c' || id, 0 FROM generate_series(1, 9) id"
        yield f"UPDATE {table} SET n = 1 WHERE id = 1"
        yield f"UPDATE {table} SET code = 'new' WHERE id = 2"
        yield f"DELETE FROM {table} WHERE id = 3; INSERT INTO {table} VALUES (10, 'c3', 5)"
    yield "INSERT INTO wide VALUES (1, 0, repeat('a', 3000), '{0.5}'), (2, 0, '', '{}'), (3, 0, '', NULL)"
    yield "UPDATE wide SET n = 1 WHERE id = 1; UPDATE wide SET n = 1, floats = NULL WHERE id > 1"
    # Only row 1 is toasted at first. Row 2 is one digit short of that, and row 3 grows too long for Weir.
    for key, number, bits in ((1, LONG, 400), (2, LONG[1:], 1), (3, 1.5, 1)):
        values = f"{number}, {number}, repeat('10', {bits})::varbit"
        yield f"INSERT INTO digits VALUES ({key}, 0, repeat('a', 3000), {values})"
    yield "UPDATE digits SET free = repeat('7', 60)::numeric WHERE id = 3"
    yield "UPDATE digits SET n = 1"
    yield "UPDATE digits SET free = NULL, fixed = NULL, bits = NULL WHERE id = 2"
    yield "INSERT INTO mended VALUES (1, 'old', NULL)"
    yield "UPDATE mended SET body = repeat('a', 3000), day = 'infinity'; UPDATE mended SET day = NULL"
    yield "INSERT INTO emptied VALUES (1, 'a'); TRUNCATE emptied; INSERT INTO emptied VALUES (2, 'b')"


class Source:
    """The database after its changes, and the events that they have made."""

    def __init__(self, url, records):
        self.url, self.records = url, records

    def rows(self, columns, table):
        with closing(psycopg2.connect(self.url)) as connection, connection.cursor() as cursor:
            texts = ", ".join(f"({column})::text" for column in columns)
            cursor.execute(f"SET TIME ZONE 'UTC'; SELECT {texts} FROM {table} ORDER BY {table}.id")
            return [list(row) for row in cursor]

    def messages(self, table, setting="defaults", has_schema=True):
        return self.records[f"{setting}.public.{table}", has_schema]


@pytest.fixture(scope="module")
def source(postgres):
    postgres.execute("postgres", "CREATE DATABASE followed")
    postgres.execute("followed", ";".join([*definitions(), *typed_rows(0)]))
    with Debezium(postgres, "followed", SETTINGS) as debezium:
        postgres.execute("followed", ";".join(changes()))
        debezium.catch_up()
        records = debezium.records()
    return Source(postgres.url_of("followed"), records)


def load(weir, columns, messages, formats=(), more=""):
    (weir.files / "changes.json").write_text("".join(f"{m.value or 'null'}\n" for m in messages))
    options = "".join(f", format.{name} = '{word}'" for name, word in dict(formats).items())
    weir(
        f"DROP TABLE IF EXISTS t; CREATE TABLE t (id INT PRIMARY KEY, {columns})"
        f" WITH (connector = 'file', path = 'changes.json', format = 'debezium'{options}{more})"
    )


def rows(weir, columns):
    return weir(f"SELECT {', '.join(f'{name}::TEXT' for name in columns)} FROM t ORDER BY t.id")


def publish(topic, messages):
    for message in messages:
        partition = zlib.crc32((message.key or "").encode()) % topic.partitions
        headers = dict.fromkeys(message.header_names, "")
        topic.send(message.value, key=message.key, partition=partition, headers=headers)


def follow(weir, topic, columns):
    weir(f"CREATE TABLE t ({columns}) WITH ({topic.options}, format = 'debezium')")


def typed_columns():
    for name, (_, kind, _) in COLUMNS.items():
        yield name, kind
        yield f"{name}s", f"{kind.partition('(')[0]}[]"


TYPED = ", ".join(f"{name} {kind}" for name, kind in typed_columns())


def formats_for(setting, has_schema):
    formats = {"raw": FORMATS[setting]["raw"]} if has_schema else FORMATS[setting]
    if has_schema and setting == "defaults":
        return {}
    return formats | {f"{name}s": word for name, word in formats.items()}


@pytest.mark.parametrize("has_schema", [True, False])
@pytest.mark.parametrize("setting", SETTINGS)
def test_values_and_arrays_of_them_are_those_of_the_source(weir, source, setting, has_schema):
    load(weir, TYPED, source.messages("typed", setting, has_schema), formats_for(setting, has_schema))
    for name, kind in typed_columns():
        assert rows(weir, [name]) == source.rows([f"{name}::{kind}"], "typed"), name


@pytest.mark.parametrize("setting", SETTINGS)
def test_with_no_schema_each_missing_option_is_asked_for_by_name(weir, source, setting):
    formats = formats_for(setting, False)
    for missing in formats:
        others = {name: word for name, word in formats.items() if name != missing}
        with pytest.raises(SqlError, match=rf"set the option format\.{missing} to"):
            load(weir, TYPED, source.messages("typed", setting, False), others, ", on_error = 'ignore'")


def test_an_array_in_a_jsonb_column_has_its_elements_decoded(weir, source):
    load(weir, "prices JSONB, days JSONB, docs JSONB", source.messages("typed")[:1])
    assert [json.loads(text) for text in rows(weir, ["prices", "days", "docs"])[0]] == [
        [-123.45, 0.01, None],
        [*COLUMNS["day"][2], None],
        [{"a": [1, "b"]}, None, "text", None],
    ]


@pytest.mark.parametrize("setting", ["defaults", "strings"])
def test_intervals(weir, source, setting):
    load(weir, "span INTERVAL", source.messages("spans", setting))
    assert weir.rows("SELECT extract(epoch FROM span)::FLOAT FROM t ORDER BY id") == ["-86398.5", "-0.5"]


@pytest.mark.parametrize("has_schema", [True, False])
@pytest.mark.parametrize("setting", SETTINGS)
def test_infinity_is_a_bad_row_that_says_so(weir, source, setting, has_schema):
    formats = {name: word for name, word in formats_for(setting, has_schema).items() if name in INFINITE}
    columns = ", ".join(f"{name} {kind}" for name, kind in INFINITE.items())
    load(weir, columns, source.messages("infinite", setting, has_schema), formats, ", on_error = 'ignore'")
    assert weir("SELECT * FROM t") == []
    causes = weir.rows("SELECT substring(detail FROM 'cannot hold \"-?infinity\"') FROM weir.rejected")
    assert causes == ['cannot hold "infinity"', 'cannot hold "-infinity"'] * len(INFINITE)


def test_a_text_column_holds_infinity(weir, source):
    load(weir, ", ".join(f"{name} TEXT" for name in INFINITE), source.messages("infinite"))
    assert rows(weir, INFINITE) == source.rows(INFINITE, "infinite")


def large_columns(names):
    return ", ".join(["n INT", *(f"{name} {LARGE[name][1]}" for name in names)])


def large_rows(source, names, table="large"):
    return source.rows(["id", "n", *(f"{name}::{LARGE[name][1]}" for name in names)], table)


WITH_PLACEHOLDERS = [name for name in LARGE if name != "floats"]


@pytest.mark.parametrize("has_schema", [True, False])
@pytest.mark.parametrize(
    ("setting", "table", "names"),
    [
        ("defaults", "large", WITH_PLACEHOLDERS),
        ("defaults", "large_full", list(LARGE)),
        ("strings", "large", ["body", "raw", "pairs"]),
    ],
)
def test_an_unchanged_large_value_is_kept(weir, source, setting, table, names, has_schema):
    formats = {name: word for name, word in formats_for(setting, has_schema).items() if name in names}
    load(weir, large_columns(names), source.messages(table, setting, has_schema), formats)
    assert rows(weir, ["id", "n", *names]) == large_rows(source, names, table)


def test_an_unchanged_value_is_kept_across_batches_and_restarts(kafka, weir, source):
    topic = Topic(kafka)
    follow(weir, topic, "id INT PRIMARY KEY, n INT, body TEXT NOT NULL, size INT AS (length(body))")
    for offset, message in enumerate(source.messages("large")):
        publish(topic, [message])
        weir.awaits("SELECT next_offset FROM weir.partitions", str(offset + 1))
        if offset == 2:
            weir.restart()
    assert rows(weir, ["id", "n", "body", "size"]) == source.rows(
        ["id", "n", "body", "length(body)"], "large"
    )
    assert weir("SELECT * FROM weir.rejected") == []


def test_an_unchanged_value_that_the_table_never_had_is_a_bad_row(weir, source):
    with pytest.raises(SqlError, match=r'unchanged value of column "body".*REPLICA IDENTITY FULL'):
        load(weir, "body TEXT", source.messages("large")[2:])


def test_a_null_that_may_stand_for_an_unchanged_value_is_not_guessed_at(weir, source):
    """Debezium has no placeholder for an array of floats."""
    with pytest.raises(SqlError, match=r'column "floats" is unchanged.*REPLICA IDENTITY FULL'):
        load(weir, large_columns(["floats"]), source.messages("large"))
    load(weir, f"{large_columns(['floats'])} NOT NULL", source.messages("large"))
    assert rows(weir, ["id", "n", "floats"]) == large_rows(source, ["floats"])


def test_a_small_array_in_a_wide_row_is_not_taken_for_null(weir, source):
    load(weir, "n INT, floats DOUBLE PRECISION[]", source.messages("wide"), more=", on_error = 'ignore'")
    assert rows(weir, ["id", "floats"]) == source.rows(["id", "floats"], "wide")
    assert weir.rows("SELECT detail LIKE '%REPLICA IDENTITY FULL%' FROM weir.rejected") == ["t"]


def ambiguous_nulls(weir):
    return int(weir.rows("SELECT count(*) FROM weir.rejected WHERE detail LIKE '%null may mean%'")[0])


def change_of_key(source):
    """The delete, tombstone and insert that give a row with large values another key."""
    messages = source.messages("large")
    (insert,) = [n for n, message in enumerate(messages) if "__debezium.oldkey" in message.header_names]
    return messages[insert - 2 : insert + 1]


FLOATS = "floats DOUBLE PRECISION[]"


def test_a_null_that_may_stand_for_a_value_that_the_table_never_had_is_a_bad_row(weir, source):
    load(weir, FLOATS, source.messages("large")[2:], more=", on_error = 'ignore'")
    assert weir("SELECT * FROM t") == []
    assert ambiguous_nulls(weir) == 7


def test_so_is_one_in_a_change_of_key_whose_delete_is_in_another_partition(kafka, weir, source):
    topic = Topic(kafka, 2)
    publish(topic, change_of_key(source)[2:])
    follow(weir, topic, f"id INT PRIMARY KEY, {FLOATS}")
    assert weir("SELECT * FROM t") == []
    assert ambiguous_nulls(weir) == 1


def test_so_is_one_in_a_change_of_key_that_a_restart_cuts_in_two(weir, source):
    delete, _, insert = change_of_key(source)
    load(weir, FLOATS, [source.messages("large")[1], delete], more=", follow = true")
    with weir.killed(), (weir.files / "changes.json").open("a") as file:
        file.write(insert.value + "\n")
    wait_for(lambda: ambiguous_nulls(weir) + len(weir("SELECT * FROM t")), 1)
    assert weir("SELECT * FROM t") == []


@pytest.mark.parametrize("has_schema", [True, False])
@pytest.mark.parametrize(
    ("name", "kind", "expected", "bad_rows"),
    [
        ("fixed", "NUMERIC", [f"1 0 {LONG}", "2 1 -", "3 1 1.500000000"], 1),
        ("fixed", "NUMERIC NOT NULL", [f"1 1 {LONG}", f"2 1 {LONG[1:]}", "3 1 1.500000000"], 1),
        ("fixed", "DOUBLE PRECISION", ["2 1 -", "3 1 1.5"], 2),
        ("free", "NUMERIC", [f"1 0 {LONG}", "2 1 -"], 3),
        ("free", "NUMERIC(38, 2)", ["2 1 -"], 4),
        ("bits", "BYTEA", ["1 0 \\x" + "aa" * 100, "2 1 -", "3 1 \\x02"], 1),
    ],
)
def test_an_unchanged_long_number_is_not_taken_for_null(
    weir, source, name, kind, expected, bad_rows, has_schema
):
    formats = {} if has_schema or name == "free" else {name: "base64(9)" if name == "fixed" else "base64"}
    messages = source.messages("digits", "defaults", has_schema)
    load(weir, f"n INT, {name} {kind}", messages, formats, ", on_error = 'ignore'")
    assert weir.rows("SELECT * FROM t ORDER BY id") == expected
    assert len(weir("SELECT * FROM weir.rejected")) == bad_rows


def test_an_unchanged_long_number_that_comes_as_text_is_kept(weir, source):
    load(weir, "n INT, free TEXT, fixed NUMERIC", source.messages("digits", "strings"))
    names = ["id", "n", "free", "fixed"]
    assert rows(weir, names) == source.rows(names, "digits")


CODED = ["id", "code", "n"]


@pytest.mark.parametrize(
    ("table", "key", "partitions"),
    [("coded", "id", 3), ("coded_full", "id, code", 3), ("coded_full", "code", 1), ("emptied", "id", 1)],
)
def test_a_table_whose_rows_each_have_one_partition_equals_the_source(
    kafka, weir, source, table, key, partitions
):
    topic = Topic(kafka, partitions)
    publish(topic, source.messages(table))
    follow(weir, topic, f"id INT, code TEXT, n INT, PRIMARY KEY ({key})")
    assert rows(weir, CODED) == source.rows(CODED, table)
    assert weir("SELECT * FROM weir.rejected") == []


@pytest.mark.parametrize(
    ("table", "key", "cause"),
    [
        ("emptied", "id", "a truncate cannot be put in order"),
        ("coded_full", "code", "key is not the table's"),
    ],
)
def test_events_that_several_partitions_leave_unordered_are_refused(kafka, weir, source, table, key, cause):
    topic, columns = Topic(kafka, 3), f"id INT, code TEXT, PRIMARY KEY ({key})"
    follow(weir, topic, columns)
    publish(topic, source.messages(table))
    assert cause in weir.awaits_status("t", "retrying")
    weir("DROP TABLE t")
    with pytest.raises(SqlError, match=f"42P16.*{cause}"):
        follow(weir, topic, columns)


def test_another_key_than_the_source_s_needs_the_old_row(kafka, weir, source):
    topic = Topic(kafka)
    publish(topic, source.messages("coded"))
    follow(weir, topic, "code TEXT PRIMARY KEY, n INT")
    assert weir.rows("SELECT n FROM t WHERE code = 'c1'") == ["1"]
    details = sorted(weir.rows("SELECT detail FROM weir.rejected"))
    assert [detail.split(":")[0] for detail in details] == [
        "partition 0, offset 10",
        "partition 0, offset 11",
    ]
    assert all("REPLICA IDENTITY FULL" in detail for detail in details)


def test_so_it_does_in_a_file_which_has_no_message_keys(weir, source):
    load(weir, "n INT", source.messages("coded"))
    options = "connector = 'file', path = 'changes.json', format = 'debezium', on_error = 'ignore'"
    weir(f"CREATE TABLE u (code TEXT PRIMARY KEY) WITH ({options})")
    assert weir("SELECT * FROM u WHERE code = 'new'") == []
    assert len(weir("SELECT * FROM weir.rejected WHERE detail LIKE '%line 11:%REPLICA IDENTITY FULL%'")) == 1
    load(weir, "n INT", source.messages("coded")[9:10], more=", source_key = true")
    assert weir.rows("SELECT * FROM t") == ["1 1"]


def test_a_large_value_is_not_taken_from_a_row_that_a_bad_event_has_outdated(weir, source):
    load(weir, "body TEXT, day DATE", source.messages("mended"), more=", on_error = 'ignore'")
    assert weir("SELECT * FROM t") == []
    assert len(weir("SELECT * FROM weir.rejected")) == 2
