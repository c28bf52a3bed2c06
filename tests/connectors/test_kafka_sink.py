import shutil

import pytest

from helpers import Topic, wait_for
from support.wire import SqlError

TOTALS = "SELECT k, sum(n) AS total FROM t GROUP BY k"


def test_a_relation_has_diffs_or_with_a_key_upserts_and_tombstones(kafka, weir):
    plain, keyed, csv = Topic(kafka), Topic(kafka), Topic(kafka)
    weir("CREATE TABLE t (k TEXT, n INT); INSERT INTO t VALUES ('a', 1)")
    weir(f"CREATE SINK plain WITH ({plain.options}) AS {TOTALS}")
    weir(f"CREATE SINK keyed WITH ({keyed.options}, key = 'k') AS {TOTALS}")
    weir(f"CREATE SINK csv WITH ({csv.options}, key = 'k', format = 'csv') AS {TOTALS}")
    weir("INSERT INTO t VALUES ('a', 2)")
    weir("DELETE FROM t")
    weir.awaits("SELECT sum(lag) FROM weir.connectors", "0")
    assert plain.values() == [
        f'{{"weir_diff":{diff},"k":"a","total":{total}}}'
        for diff, total in [(1, 1), (-1, 1), (1, 3), (-1, 3)]
    ]
    key = '{"k":"a"}'
    assert keyed.read() == [(key, '{"k":"a","total":1}'), (key, '{"k":"a","total":3}'), (key, None)]
    assert csv.read() == [("a", "a,1"), ("a", "a,3"), ("a", None)]


def test_a_table_can_follow_a_keyed_sink(kafka, weir):
    topic = Topic(kafka, 3)
    weir(f"CREATE TABLE t (k INT, n INT); CREATE SINK k WITH ({topic.options}, key = 'k') AS {TOTALS}")
    weir(f"CREATE TABLE copy (k INT PRIMARY KEY, total BIGINT) WITH ({topic.options})")
    weir("INSERT INTO t SELECT n % 10, n FROM generate_series(1, 100) g(n)")
    weir("DELETE FROM t WHERE k > 2 OR n > 50")
    weir.awaits("SELECT * FROM copy ORDER BY k", *weir.rows(f"{TOTALS} ORDER BY k"))


def test_a_message_that_is_too_large_is_rejected(kafka, weir):
    topic = Topic(kafka)
    weir(f"CREATE STREAM s (x TEXT); CREATE SINK k WITH ({topic.options}) AS SELECT * FROM s")
    weir("INSERT INTO s VALUES ('a'), (repeat('b', 2000000)), ('c')")
    weir.awaits_delivery("k")
    assert topic.values() == ['{"x":"a"}', '{"x":"c"}']
    assert weir.rows("SELECT object, reason, left(raw, 3) FROM weir.rejected") == ["k error bbb"]


def test_an_older_copy_of_the_data_folder_does_not_skip_new_rows_in_silence(kafka, weir, tmp_path):
    topic = Topic(kafka)
    weir(
        f"CREATE STREAM s (n INT); CREATE SINK k WITH ({topic.options}) AS SELECT * FROM s; BACKUP TO 'copy'"
    )
    weir("INSERT INTO s VALUES (1), (2)")
    weir.awaits_delivery("k")
    with weir.killed():
        shutil.rmtree(tmp_path / "data")
        (weir.files / "copy").rename(tmp_path / "data")
    weir("INSERT INTO s VALUES (7), (8), (9)")
    weir.awaits_status("k", "paused")
    weir("RESUME k")
    assert "which this server has not made" in weir.awaits_status("k", "failed")
    assert topic.values() == ['{"n":1}', '{"n":2}']


def test_equal_keys_have_one_spelling(kafka, weir):
    cases = [
        ("NUMERIC", ["1.5", "1.50"], "1.5"),
        ("NUMERIC(4, 2)", ["1.5", "1.50"], "1.50"),
        ("FLOAT8", ["0", "-0"], "0"),
        ("INTERVAL", ["24 hours", "1 day", "1 mon -29 days"], '"1 day"'),
        ("JSONB", ['{"a": [10.0, "1.0"]}', '{"a": [10.00, "1.0"]}'], '{"a": [10, "1.0"]}'),
        ("NUMERIC[]", ["{1.0,NULL}", "{1.00,NULL}"], "[1,null]"),
        ("TIMESTAMPTZ", ["2020-01-01 13:00+01"], '"2020-01-01 12:00:00+00"'),
    ]
    topic = Topic(kafka)
    columns = [f"c{n}" for n in range(len(cases))]
    weir(f"CREATE TABLE t ({', '.join(f'{c} {case[0]}' for c, case in zip(columns, cases, strict=True))})")
    weir("SET TIME ZONE 'Europe/Berlin'")
    weir(f"CREATE SINK k WITH ({topic.options}, key = '{','.join(columns)}') AS SELECT * FROM t")
    for turn in range(3):
        values = ", ".join(f"'{spellings[turn % len(spellings)]}'" for _, spellings, _ in cases)
        weir(f"BEGIN; DELETE FROM t; INSERT INTO t VALUES ({values}); COMMIT")
    weir("DELETE FROM t")
    weir.awaits_delivery("k")
    messages = topic.read()
    key = "{" + ",".join(f'"{c}":{case[2]}' for c, case in zip(columns, cases, strict=True)) + "}"
    assert {found for found, _ in messages} == {key}
    assert messages[-1] == (key, None)
    assert [value[1:10] for _, value in messages if value] == ['"c0":1.5,', '"c0":1.50', '"c0":1.5,']


def test_batches_fit_the_topics_limit(kafka, weir):
    small, large = (Topic(kafka, config={"max.message.bytes": limit}) for limit in (100_000, 3_000_000))
    weir("CREATE STREAM s (x TEXT)")
    for topic in (small, large):
        weir(f"CREATE SINK {topic.name} WITH ({topic.options}, kafka.linger.ms = 100) AS SELECT * FROM s")
    weir(
        "INSERT INTO s SELECT repeat('a', CASE n WHEN 7 THEN 2000000 ELSE 100 END)"
        " FROM generate_series(1, 5000) g(n)"
    )
    weir.awaits("SELECT sum(lag) FROM weir.connectors", "0")
    assert (len(small.values()), len(large.values())) == (4999, 5000)
    assert weir.rows("SELECT object FROM weir.rejected") == [small.name]


def test_create_refuses_a_sink_that_could_not_keep_its_promise(kafka, weir):
    topic = Topic(kafka, config={"cleanup.policy": "compact,delete"})
    weir("CREATE STREAM s (n INT)")
    with pytest.raises(SqlError, match="55000.*is compacted"):
        weir(f"CREATE SINK k WITH ({topic.options}) AS SELECT * FROM s")
    with pytest.raises(SqlError, match="22023.*partitioner"):
        weir(
            f"CREATE SINK k WITH ({topic.options}, key = 'n', kafka.partitioner = 'random')"
            " AS SELECT * FROM s"
        )
    assert weir("SELECT * FROM weir.connectors") == []


@pytest.mark.parametrize(("sink_key", "primary_key"), [("a, b", "a, b"), ("b, a", "a, b"), ("a", "a")])
def test_a_table_can_follow_a_csv_sink(kafka, weir, sink_key, primary_key):
    topic = Topic(kafka)
    options = f"{topic.options}, format = 'csv', delimiter = ';'"
    weir("CREATE TABLE t (n INT, a TEXT, b TEXT)")
    weir("""INSERT INTO t VALUES (1, 'x', 'y'), (2, 'y', 'x'), (3, 'say "a;b"', e'two\\nlines'),
            (4, '{"j"}', ''), (5, '{k}', 'z'), (6, '', '')""")
    weir(f"CREATE SINK k WITH ({options}, key = '{sink_key}') AS SELECT * FROM t")
    weir(f"CREATE TABLE copy (n INT NOT NULL, a TEXT, b TEXT, PRIMARY KEY ({primary_key})) WITH ({options})")
    weir.awaits("SELECT count(*) FROM copy", "6")
    weir("CHECKPOINT")
    weir.restart()
    weir("DELETE FROM t WHERE n <> 2")
    weir.awaits("SELECT * FROM copy", "2 y x")
    assert weir("SELECT * FROM weir.rejected") == []


def test_a_refused_row_is_noted_although_a_crash_follows_its_transaction(kafka, start, tmp_path, monkeypatch):
    monkeypatch.setenv("BROKERS", kafka.address)
    weir, topic = start(), Topic(kafka)
    options = topic.options.replace(f"'{kafka.address}'", "env('BROKERS')")
    weir("CREATE TABLE t (k INT, x TEXT); INSERT INTO t VALUES (1, 'a')")
    weir(f"CREATE SINK k WITH ({options}, key = 'k') AS SELECT * FROM t")
    with weir.killed():
        monkeypatch.delenv("BROKERS")
    weir("UPDATE t SET x = repeat('b', 2000000)")
    weir("INSERT INTO t VALUES (2, 'c')")
    with weir.killed():
        shutil.copytree(tmp_path / "data", tmp_path / "undelivered")
        monkeypatch.setenv("BROKERS", kafka.address)
    wait_for(lambda: len(topic.read()), 3)
    # The folder as it would be after a crash just after that transaction.
    with weir.killed():
        shutil.rmtree(tmp_path / "data")
        (tmp_path / "undelivered").rename(tmp_path / "data")
    weir("INSERT INTO t VALUES (3, 'd')")
    weir.awaits("SELECT left(raw, 4) FROM weir.rejected", "1,bb")
    weir.awaits_delivery("k")
    assert topic.values() == ['{"k":1,"x":"a"}', None, '{"k":2,"x":"c"}', '{"k":3,"x":"d"}']


def test_a_sink_whose_position_kafka_has_forgotten_repeats_nothing_unasked(
    kafka, start, tmp_path, monkeypatch
):
    monkeypatch.setenv("BROKERS", kafka.address)
    weir, topic = start(), Topic(kafka, 2)
    options = topic.options.replace(f"'{kafka.address}'", "env('BROKERS')")
    weir("CREATE STREAM s (n INT); INSERT INTO s VALUES (1)")
    weir(f"CREATE SINK k WITH ({options}, kafka.transactional.id = '{topic.name}') AS SELECT * FROM s")
    with weir.killed():
        monkeypatch.delenv("BROKERS")
    weir("INSERT INTO s VALUES (2)")
    # The topic has not grown, so the undelivered row is not in it.
    with weir.killed():
        shutil.copytree(tmp_path / "data", tmp_path / "undelivered")
        monkeypatch.setenv("BROKERS", kafka.address)
        kafka.administer("forget", topic.name, 0)
    weir.awaits_delivery("k")
    # The folder as it would be after a crash just after that row's transaction.
    with weir.killed():
        shutil.rmtree(tmp_path / "data")
        (tmp_path / "undelivered").rename(tmp_path / "data")
        kafka.administer("forget", topic.name, 0)
    wait_for(lambda: weir.rows("SELECT status, lag FROM weir.connectors") in (["paused 1"], ["running 0"]))
    assert sorted(topic.values()) == ['{"n":1}', '{"n":2}']
    assert "SET (resend_from = 2)" in weir.awaits_status("k", "paused")
    weir("ALTER SINK k SET (resend_from = 2)")
    weir.awaits_delivery("k")
    assert sorted(topic.values()) == ['{"n":1}', '{"n":2}', '{"n":2}']


def test_a_stream_reads_a_sinks_rows_of_nulls(kafka, weir):
    weir("CREATE STREAM s (n INT); INSERT INTO s VALUES (1), (NULL), (2)")
    for name in ("csv", "json"):
        options = f"{Topic(kafka).options}, format = '{name}'"
        weir(f"CREATE SINK to_{name} WITH ({options}) AS SELECT * FROM s")
        weir(f"CREATE STREAM from_{name} (n INT) WITH ({options})")
        weir.awaits(f"SELECT n FROM from_{name}", "1", "-", "2")
