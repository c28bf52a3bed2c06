"""Debezium's format, on events that are written here. test_debezium_capture.py has real ones."""

import base64
import json

import pytest

from helpers import Topic
from support.wire import SqlError


def event(op, before=None, after=None, fields=None):
    payload = {"before": before, "after": after, "op": op, "source": {"db": "shop"}, "ts_ms": 1}
    if fields is None:
        return payload
    parts = [{"type": "struct", "field": part, "fields": fields} for part in ("before", "after")]
    return {"schema": {"type": "struct", "fields": parts}, "payload": payload}


def unscaled(number):
    return base64.b64encode(number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)).decode()


def load(weir, columns, events, more=""):
    (weir.files / "changes.json").write_text("".join(json.dumps(one) + "\n" for one in events))
    options = f"connector = 'file', path = 'changes.json', format = 'debezium'{more}"
    weir(f"DROP TABLE IF EXISTS t; CREATE TABLE t (id INT PRIMARY KEY, {columns}) WITH ({options})")
    return weir.rows("SELECT * FROM t ORDER BY id")


def test_a_join_follows_the_source_database(kafka, weir):
    topic = Topic(kafka)
    topic.send(*(event("r", after={"id": n, "name": name}) for n, name in [(1, "Ada"), (2, "Bo"), (3, "Cy")]))
    weir(
        "CREATE TABLE people (id INT PRIMARY KEY, name TEXT NOT NULL)"
        f" WITH ({topic.options}, format = 'debezium')"
    )
    weir("CREATE TABLE orders (person INT); INSERT INTO orders VALUES (1), (2), (3), (4)")
    weir("CREATE MATERIALIZED VIEW v AS SELECT name FROM orders JOIN people ON id = person")
    assert weir.rows("SELECT * FROM v ORDER BY 1") == ["Ada", "Bo", "Cy"]
    topic.send(event("u", after={"id": 1, "name": "Adah"}), event("c", after={"id": 4, "name": "Di"}))
    topic.send(event("d", before={"id": 2, "name": None}), None, key='{"id": 2}')
    weir.restart()
    # Compaction may leave only the tombstone.
    topic.send(None, key=json.dumps({"schema": {"type": "struct", "fields": []}, "payload": {"id": 3}}))
    weir.awaits("SELECT * FROM v ORDER BY 1", "Adah", "Di")
    topic.send({"id": 5}, event("t"))
    weir.awaits("SELECT count(*) FROM v", "0")
    assert weir.rows("SELECT left(detail, 43) FROM weir.rejected") == [
        "partition 0, offset 8: not a Debezium event"
    ]


def test_events_apply_in_order_and_may_come_twice(weir):
    events = [
        event("c", after={"id": 9, "x": "gone"}),
        event("t"),
        *[event("c", after={"ID": 1, "x": "a"})] * 2,
        event("u", {"id": 1, "x": "a"}, {"id": 2, "x": "__debezium_unavailable_value"}),
        event("d", before={"id": 7}),
        None,
        event("c", after={"id": 3}),
    ]
    assert load(weir, "x TEXT", events) == ["2 a", "3 -"]


CONNECT, TIME = "org.apache.kafka.connect.data.", "io.debezium.time."


@pytest.mark.parametrize(
    ("sql_type", "field", "value", "expected"),
    [
        ("DATE", {"name": TIME + "Date"}, 19782, "2024-02-29"),
        ("DATE", None, -1, "1969-12-31"),
        ("TIMESTAMP", {"name": TIME + "Timestamp"}, 1529507596945, "2018-06-20 15:13:16.945"),
        ("TIMESTAMP", {"name": CONNECT + "Timestamp"}, -1, "1969-12-31 23:59:59.999"),
        ("TIMESTAMP", {"name": TIME + "MicroTimestamp"}, 5, "1970-01-01 00:00:00.000005"),
        ("TIMESTAMP", {"name": TIME + "NanoTimestamp"}, 1529507596945104999, "2018-06-20 15:13:16.945104"),
        (
            "TIMESTAMPTZ",
            {"name": TIME + "ZonedTimestamp"},
            "2018-06-20T17:13:16.9+02:00",
            "2018-06-20 15:13:16.9+00",
        ),
        ("BIGINT", {"name": TIME + "Timestamp"}, 17, "17"),
        ("INTERVAL", {"name": TIME + "MicroTime"}, 54796945104, "15:13:16.945104"),
        ("INTERVAL", {"name": TIME + "Time"}, 1500, "00:00:01.5"),
        (
            "NUMERIC(10, 3)",
            {"name": CONNECT + "Decimal", "parameters": {"scale": "2"}},
            unscaled(-12345),
            "-123.450",
        ),
        (
            "DOUBLE PRECISION",
            {"name": CONNECT + "Decimal", "parameters": {"scale": "1"}},
            unscaled(128),
            "12.8",
        ),
        ("NUMERIC(10, 2)", None, "12.50", "12.50"),
        ("NUMERIC(10, 2)", {"type": "string"}, "1234", "1234.00"),
        ("NUMERIC(10, 2)", None, 1.5, "1.50"),
        ("NUMERIC(10, 2)", None, {"scale": 1, "value": unscaled(25)}, "2.50"),
        ("BYTEA", {"type": "bytes"}, "AP8=", r"\x00ff"),
        ("JSONB", {"name": "io.debezium.data.Json"}, '{"a":1}', '{"a": 1}'),
    ],
)
def test_encodings(weir, sql_type, field, value, expected):
    one = event("c", after={"id": 1, "x": value}, fields=field and [{"field": "x", "type": "int64"} | field])
    assert load(weir, f"x {sql_type}", [one]) == [f"1 {expected}"]


@pytest.mark.parametrize(
    ("sql_type", "value", "option", "expected"),
    [
        ("TIMESTAMP", 1529507596945, "format.x = 'epoch_ms'", "2018-06-20 15:13:16.945"),
        ("TIMESTAMP", 1529507596945104, "timestamp_format = 'epoch_us'", "2018-06-20 15:13:16.945104"),
        ("TIMESTAMP", 19782, "format.x = 'epoch_days'", "2024-02-29 00:00:00"),
        ("NUMERIC(10, 0)", "1234", "format.x = 'text'", "1234"),
        ("BIGINT", "1234", "decimal_format = 'text'", "1234"),
        ("BIGINT", "1234", "format.x = 'base64(0)'", "-2658824"),
        ("NUMERIC(38, 2)", unscaled(10**37 + 1), "format.x = 'base64(2)'", f"{10**35}.01"),
    ],
)
def test_what_is_ambiguous_with_no_schema_needs_an_option(weir, sql_type, value, option, expected):
    events = [event("c", after={"id": 1, "x": value})]
    with pytest.raises(SqlError, match=r'line 1, column "x".*set the option format\.x'):
        load(weir, f"x {sql_type}", events)
    assert load(weir, f"x {sql_type}", events, f", {option}") == [f"1 {expected}"]


def test_an_option_for_the_whole_table_gives_no_column_its_unit_or_scale(weir):
    times = [event("c", after={"id": 1, "x": 1529507596945, "y": 1529507596945104})]
    with pytest.raises(SqlError, match=r"format\.x to 'epoch_days'"):
        load(weir, "x TIMESTAMP, y TIMESTAMP", times, ", timestamp_format = 'epoch_ms'")
    with pytest.raises(SqlError, match=r"'format\.odd name' to 'text', or 'base64\(s\)'"):
        decimals = [event("c", after={"id": 1, "Odd name": "JxA="})]
        load(weir, '"Odd name" NUMERIC(9, 3)', decimals, ", decimal_format = 'base64'")
    assert load(weir, '"Odd name" NUMERIC(9, 3)', decimals, ", 'format.odd name' 'base64(2)'") == [
        "1 100.000"
    ]
    for option, cause in [("format.x = 'base64'", "22023"), ("format.z = 'text'", "format.z")]:
        with pytest.raises(SqlError, match=cause):
            load(weir, "x NUMERIC", [], f", {option}")


def test_a_source_waits_for_a_missing_option_and_loses_nothing(weir):
    (weir.files / "changes.json").touch()
    weir(
        "CREATE TABLE t (id INT PRIMARY KEY, x NUMERIC)"
        " WITH (connector = 'file', path = 'changes.json', format = 'debezium', follow = true)"
    )
    (weir.files / "changes.json").write_text(json.dumps(event("c", after={"id": 1, "x": "JxA="})) + "\n")
    assert "format.x" in weir.awaits_status("t", "retrying")
    weir("ALTER TABLE t SET (format.x = 'base64(2)')")
    weir.restart()
    weir.awaits("SELECT * FROM t", "1 100.00")
    assert weir("SELECT * FROM weir.rejected") == []


@pytest.mark.parametrize("has_schema", [True, False])
def test_the_booleans_of_mysql_fill_booleans_and_numbers(weir, has_schema):
    """MySQL's BOOLEAN is a TINYINT(1), which Debezium's manual says may come as int16 or as boolean."""
    events = [
        event(
            "c",
            after={"id": n, "x": value, "y": value},
            fields=[{"field": name, "type": kind} for name in "xy"] if has_schema else None,
        )
        for n, (kind, value) in enumerate(
            [("int16", 0), ("int16", 1), ("int16", -2), ("boolean", True), ("boolean", False)]
        )
    ]
    assert load(weir, "x BOOLEAN, y SMALLINT", events) == ["0 f 0", "1 t 1", "2 t -2", "3 t 1", "4 f 0"]


@pytest.mark.parametrize("key", ["7", '"7"', "Struct{id=7}", '{"ID": 7}'])
def test_a_key_in_any_converter_s_form_orders_several_partitions(kafka, weir, key):
    topic = Topic(kafka, 2)
    topic.send(event("c", after={"id": 7}), key=key)
    weir(f"CREATE TABLE t (id INT PRIMARY KEY) WITH ({topic.options}, format = 'debezium')")
    topic.send(event("c", after={"id": 8}), key=key.replace("id", "code").replace("ID", "code"))
    assert "key is not the table's primary key" in weir.awaits_status("t", "retrying")
    assert weir.rows("SELECT * FROM t") == ["7"]


def test_what_cannot_be_right_is_refused(weir):
    with pytest.raises(SqlError, match="REPLICA IDENTITY FULL"):
        load(weir, "x TEXT", [event("u", after={"id": 1, "x": "__debezium_unavailable_value"})])
    with pytest.raises(SqlError, match="23502"):
        load(weir, "x TEXT", [event("d", before={"x": "a"})])
    for kind in ("STREAM", "TABLE"):
        with pytest.raises(SqlError, match="42P16"):
            weir(
                f"CREATE {kind} u (id INT)"
                " WITH (connector = 'file', path = 'changes.json', format = 'debezium')"
            )
