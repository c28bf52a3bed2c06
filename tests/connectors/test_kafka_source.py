import json
import time

import pytest

from helpers import Topic
from support.services import KAFKA_PASSWORD, KAFKA_USER, free_port
from support.wire import SqlError

TIMED = "(t BIGINT, WATERMARK FOR t AS t)"


def test_values_and_metadata_become_columns(kafka, weir):
    topic = Topic(kafka, 2)
    topic.send('{\n  "N": 1,\n  "note": "two\\nlines"\n}', key="a", timestamp=1_700_000_000_123)
    topic.send({"n": 2, "other": [1]}, partition=1, timestamp=5)
    weir(f"""CREATE STREAM s (k TEXT METADATA FROM 'key', n INT,
             at TIMESTAMPTZ METADATA FROM 'timestamp', note TEXT,
             partition INT METADATA, o BIGINT METADATA FROM 'offset') WITH ({topic.options})""")
    weir.awaits(
        "SELECT * FROM s ORDER BY n",
        "a 1 2023-11-14 22:13:20.123+00 two\nlines 0 0",
        "- 2 1970-01-01 00:00:00.005+00 - 1 0",
    )
    weir.awaits("SELECT partition, next_offset, lag FROM weir.partitions", "0 1 0", "1 1 0")
    with pytest.raises(SqlError, match="42809"):
        weir("INSERT INTO s (n) VALUES (3)")


def test_a_malformed_message_is_rejected_with_its_place_and_its_bytes(kafka, weir):
    topic = Topic(kafka)
    topic.send(
        {"n": 1}, "{oops", {"n": "x"}, b"\xff\xfe", " ", None, {"n": None}, '{"n": 7}\n{"n": 8}', {"n": 2}
    )
    weir(f"CREATE STREAM s (n INT NOT NULL) WITH ({topic.options})")
    weir.awaits("SELECT n FROM s", "1", "2")
    rejected = weir("SELECT detail, raw FROM weir.rejected WHERE object = 's' AND reason = 'malformed'")
    assert [detail[:21] for detail, _ in rejected] == [f"partition 0, offset {n}" for n in range(1, 8)]
    assert [raw for _, raw in rejected[:3]] == ["{oops", '{"n": "x"}', r"\xff\xfe"]


def test_no_csv_message_affects_another(kafka, weir):
    topic = Topic(kafka)
    topic.send("1,a", '2,"open', "3,c,extra\n", '4,"two\nlines"', ",", "5", '6,shut"', "7,g\n8,h")
    weir(f"CREATE STREAM s (n INT, word TEXT) WITH ({topic.options}, format = 'csv')")
    weir.awaits("SELECT * FROM s", "1 a", "3 c", "4 two\nlines", "- -", '6 shut"', "7 g", "8 h")
    assert weir.rows("SELECT raw FROM weir.rejected") == ['2,"open', "5"]


def test_a_partition_that_is_read_first_makes_no_row_of_another_late(kafka, weir):
    topic = Topic(kafka, 2)
    topic.send({"t": 1}, {"t": 50})
    weir(f"CREATE STREAM s {TIMED} WITH ({topic.options})")
    weir("CREATE MATERIALIZED VIEW v AS SELECT window_start, count(*) FROM s [TUMBLE 10]")
    weir.awaits("SELECT rows, watermark FROM weir.streams", "2 -")
    weir.restart()
    topic.send({"t": 2}, {"t": 51}, partition=1)
    weir.awaits("SELECT rows, late_rows, watermark FROM weir.streams", "4 0 50")
    topic.send({"t": 3}, partition=1)
    weir.awaits("SELECT rows, late_rows FROM weir.streams", "5 1")
    weir.restart()
    assert weir.rows("SELECT rows, late_rows, watermark FROM weir.streams") == ["5 1 50"]
    assert weir.rows("SELECT * FROM v") == ["0 2"]


def test_a_partition_with_unread_data_is_never_idle(kafka, weir):
    topic, rows = Topic(kafka, 3), 60_000
    for partition in (0, 1):
        topic.send(*({"ts": 1000 * n + partition} for n in range(rows)), partition=partition)
    weir(f"""CREATE STREAM s (ts TIMESTAMPTZ, WATERMARK FOR ts AS ts)
             WITH ({topic.options}, timestamp_format = 'epoch_ms', idle_timeout = '1 ms')""")
    weir.awaits("SELECT rows, late_rows FROM weir.streams", f"{2 * rows} 0")
    weir.awaits("SELECT watermark > '1970-01-01 16:39:59.001' FROM weir.streams", "t")


def test_an_empty_partition_holds_time_back_until_it_is_idle(kafka, weir):
    topic = Topic(kafka, 2)
    topic.send({"ts": "2020-01-01 00:00:05"}, {"ts": "2020-01-01 00:01:05"})
    weir(f"CREATE STREAM s (ts TIMESTAMPTZ, WATERMARK FOR ts AS ts) WITH ({topic.options})")
    weir("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s [TUMBLE 1 MINUTE]")
    weir.awaits("SELECT newest, idle FROM weir.partitions", "2020-01-01 00:01:05+00 f", "- f")
    assert weir("SELECT * FROM v") == []
    weir("ALTER STREAM s SET (idle_timeout = '200 ms')")
    weir.awaits("SELECT * FROM v", "1")


def test_a_partition_that_is_added_later_is_read_from_its_start(kafka, weir):
    topic = Topic(kafka)
    topic.send({"n": 0})
    weir(f"CREATE STREAM s (n INT) WITH ({topic.options}, offset = 'latest')")
    with weir.killed():
        topic.send({"n": 1})
    weir.awaits("SELECT n FROM s", "1")
    topic.grow(2)
    topic.send({"n": 2}, partition=1)
    weir.awaits("SELECT n FROM s", "1", "2")


def test_only_committed_messages_are_read(kafka, weir):
    topic = Topic(kafka)
    topic.producer = topic.new_producer(**{"transactional.id": "test"})
    topic.producer.init_transactions()
    for n, finish in [(1, "commit"), (2, "abort"), (3, "commit"), (4, "abort")]:
        topic.producer.begin_transaction()
        topic.send({"n": n})
        getattr(topic.producer, f"{finish}_transaction")()
    weir(f"CREATE STREAM s (n INT) WITH ({topic.options})")
    weir.awaits("SELECT next_offset, lag FROM weir.partitions", "8 0")
    assert weir.rows("SELECT n FROM s") == ["1", "3"]


def test_purged_offsets_pause_the_source_until_they_are_skipped(kafka, weir):
    topic = Topic(kafka)
    topic.send({"n": 0}, {"n": 1})
    weir(f"CREATE STREAM s (n INT) WITH ({topic.options}); CREATE STREAM other (n INT)")
    weir("CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM other")
    weir.awaits("SELECT n FROM s", "0", "1")
    with weir.killed():
        topic.send(*({"n": n} for n in range(2, 7)))
        kafka.administer("purge", topic.name, 5)
    assert "offsets 2 to 4 of partition 0" in weir.awaits_status("s", "paused")
    assert weir.rows("INSERT INTO other VALUES (4); SELECT * FROM v") == ["4"]
    weir("ALTER STREAM s SET (offset = 'earliest')")
    weir.awaits("SELECT n FROM s", "0", "1", "5", "6")
    assert weir.rows("SELECT detail FROM weir.rejected") == [
        "ALTER has skipped offsets 2 to 4 of partition 0"
    ]

    with weir.killed():
        topic.send({"n": 7}, {"n": 8})
        kafka.administer("purge", topic.name, 8)
    assert "offsets 7 to 7 of partition 0" in weir.awaits_status("s", "paused")


def test_a_table_keeps_the_last_value_of_each_key(kafka, weir):
    topic = Topic(kafka)
    for key, value in [("a", "1"), ("b", "2"), ("a", "3"), ("c", "4"), ("b", None)]:
        topic.send(value, key=key)
    weir(
        "CREATE TABLE t (k TEXT PRIMARY KEY METADATA FROM 'key', n INT NOT NULL)"
        f" WITH ({topic.options}, format = 'csv')"
    )
    assert weir.rows("SELECT * FROM t ORDER BY k") == ["a 3", "c 4"]
    weir.restart()
    topic.send(None, key="a")
    weir.awaits("SELECT * FROM t", "c 4")


@pytest.mark.parametrize("create", ["STREAM s (n INT) WITH ({})", "SINK k WITH ({}) AS SELECT * FROM rows"])
def test_create_fails_with_the_cause(kafka, start, monkeypatch, create):
    monkeypatch.setenv("RIGHT", KAFKA_PASSWORD)
    weir, topic = start(), Topic(kafka)
    weir("CREATE STREAM rows (n INT)")
    guarded = topic.options.replace(kafka.address, kafka.guarded_address)
    guarded += f""", kafka.security.protocol = 'sasl_ssl', kafka.sasl.mechanism = 'PLAIN',
                  kafka.ssl.endpoint.identification.algorithm = 'none',
                  kafka.sasl.username = '{KAFKA_USER}'"""
    trusting = f"{guarded}, kafka.ssl.ca.location = '{kafka.certificate}'"
    for options, cause in [
        (topic.options.replace(kafka.address, f"127.0.0.1:{free_port()}"), "08006.*Connection refused"),
        (topic.options.replace(topic.name, "absent"), '42704.*"absent" does not exist'),
        (f"{trusting}, kafka.sasl.password = 'wrong'", "28000.*Invalid username or password"),
        (f"{guarded}, kafka.sasl.password = env('RIGHT')", "08006.*certificate verify failed"),
        (f"{topic.options}, kafka.no.such = 1", "22023"),
        (f"{topic.options}, kafka.enable.auto.commit = true", "22023"),
        (f"{topic.options}, kafka.plugin.library.paths = 'x'", "22023"),
    ]:
        with pytest.raises(SqlError, match=cause):
            weir("CREATE " + create.format(options))
    assert weir("SELECT * FROM weir.connectors") == []
    weir("CREATE " + create.format(f"{trusting}, kafka.sasl.password = env('RIGHT')"))
    weir.awaits("SELECT connector, status FROM weir.connectors", "kafka running")


def test_a_broker_that_is_down_is_shown_and_retried(kafka, weir):
    source, target = Topic(kafka), Topic(kafka)
    source.send({"n": 1})
    weir(f"CREATE STREAM s (n INT) WITH ({source.options}); CREATE STREAM own (n INT)")
    weir(f"CREATE SINK k WITH ({target.options}) AS SELECT * FROM own")
    weir.awaits("SELECT n FROM s", "1")
    kafka.stop()
    try:
        weir("INSERT INTO own VALUES (5)")
        for name in "sk":
            assert "could not" in weir.awaits_status(name, "retrying")
        assert weir.rows("INSERT INTO own VALUES (6); CHECKPOINT; SELECT sum(n) FROM own") == ["11"]
        weir.restart()
        time.sleep(0.2)
    finally:
        kafka.start()
    source.send({"n": 2})
    weir.awaits("SELECT n FROM s", "1", "2")
    weir.awaits_delivery("k")
    assert target.values() == ['{"n":5}', '{"n":6}']


def enveloped(fields, payload):
    schema = [{"field": name, "type": kind, **more} for name, (kind, more) in fields.items()]
    return {"schema": {"type": "struct", "fields": schema}, "payload": payload}


def test_kafka_connects_envelopes_are_opened(kafka, weir):
    topic, logical = Topic(kafka), "org.apache.kafka.connect.data."
    key_fields = {"id": ("int32", {})}
    fields = key_fields | {
        "price": ("bytes", {"name": logical + "Decimal", "parameters": {"scale": "2"}}),
        "at": ("int64", {"name": logical + "Timestamp"}),
        "payload": ("string", {}),
    }
    for n in range(1, 5):
        topic.send(enveloped(fields, {"id": n, "price": "BNI=", "at": 86_400_001, "payload": "p"}))
    topic.send(None, key=json.dumps(enveloped(key_fields, {"id": 1})))
    topic.send(None, key='{"schema": {"type": "int32"}, "payload": 2}')
    topic.send({"schema": None, "payload": None}, key='{"id": 3}')
    topic.send({"payload": {"id": 5}, "schema": None}, {"schema": "public", "payload": "own", "id": 6})
    columns = "id INT PRIMARY KEY, price NUMERIC, at TIMESTAMP, payload TEXT"
    for name, more in [("t", ""), ("declared", ", timestamp_format = 'epoch_ms'")]:
        weir(f"CREATE TABLE {name} ({columns}) WITH ({topic.options}{more})")
        rows = weir.rows(f"SELECT * FROM {name} ORDER BY id")
        assert rows == ["4 12.34 1970-01-02 00:00:00.001 p", "5 - - -", "6 - - own"]
    assert weir("SELECT * FROM weir.rejected") == []
    weir(f"CREATE STREAM whole (payload JSONB) WITH ({topic.options})")
    weir.awaits("SELECT payload->>'price' FROM whole LIMIT 1", "BNI=")


def test_a_message_that_fills_no_column_is_a_bad_row(kafka, weir):
    topic = Topic(kafka)
    topic.send({"n": 1}, {"data": {"n": 2}}, {}, {"N": None}, enveloped({}, {"m": 3}), {"n": 4})
    weir(f"CREATE STREAM s (n INT, note TEXT, o BIGINT METADATA FROM 'offset') WITH ({topic.options})")
    weir(f"CREATE STREAM offsets (o BIGINT METADATA FROM 'offset') WITH ({topic.options})")
    weir.awaits("SELECT n, o FROM s", "1 0", "- 3", "4 5")
    assert weir.rows("SELECT detail FROM weir.rejected") == [
        f"partition 0, offset {n}: no key of the object names a column" for n in (1, 2, 4)
    ]
    weir.awaits("SELECT count(*) FROM offsets", "6")


def test_a_property_that_would_break_a_guarantee_is_refused(kafka, weir):
    topic = Topic(kafka)
    for name, value in [
        ("isolation.level", "read_uncommitted"),
        ("check.crcs", "false"),
        ("api.version.request", "false"),
        ("topic.auto.offset.reset", "latest"),
        ("sasl.kerberos.principal", "a;b"),
    ]:
        with pytest.raises(SqlError, match=f"22023.*kafka.{name}"):
            weir(f"CREATE STREAM s (n INT) WITH ({topic.options}, kafka.{name} = '{value}')")
    topic.send({"n": 1})
    harmless = "kafka.isolation.level = 'read_committed', kafka.group.id = 'mine'"
    weir(f"CREATE STREAM s (n INT) WITH ({topic.options}, {harmless})")
    weir.awaits("SELECT n FROM s", "1")


def test_the_offset_of_a_keys_time_is_applied(kafka, weir):
    topic = Topic(kafka)
    topic.send("{}", key="2020-01-01T12:00:00+02:00")
    weir(f"CREATE STREAM s (at TIMESTAMP METADATA FROM 'key') WITH ({topic.options})")
    weir.awaits("SELECT at FROM s", "2020-01-01 10:00:00")


def test_a_row_that_is_ahead_of_the_clock_makes_no_row_late(kafka, weir):
    topic, now = Topic(kafka), int(time.time())
    weir(f"""CREATE STREAM s (ts TIMESTAMPTZ, WATERMARK FOR ts AS ts)
             WITH ({topic.options}, timestamp_format = 'epoch_s', max_future = '1 day')""")
    for count, ts in enumerate([now - 10, now + 3600, now - 5], 1):
        topic.send({"ts": ts})
        weir.awaits("SELECT rows, late_rows FROM weir.streams", f"{count} 0")
