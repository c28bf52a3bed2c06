"""Topics that are created again, compacted or damaged under a connector."""

import contextlib
import signal

import pytest

from helpers import COMPACTED, Topic, wait_for

TOTALS = "SELECT k, sum(n) AS total FROM t GROUP BY k"


def numbers(*values):
    return ({"n": n} for n in values)


def put(topic, k, n, partition=0):
    topic.send(None if n is None else {"k": k, "n": n}, key=f'{{"k":"{k}"}}', partition=partition)


def lacks(k):
    return lambda messages: all(key != f'{{"k":"{k}"}}' for key, _ in messages)


@contextlib.contextmanager
def frozen(weir):
    """The server keeps its connections, and sees nothing of what happens meanwhile."""
    weir.server.freeze()
    try:
        yield
    finally:
        weir.server.process.send_signal(signal.SIGCONT)


@pytest.fixture(params=["running", "frozen", "killed"])
def meanwhile(request, weir):
    weir("CREATE TABLE synced (n INT)")

    @contextlib.contextmanager
    def during():
        weir("INSERT INTO synced VALUES (1)")  # its commit puts the connectors' positions on the disk
        with {"running": contextlib.nullcontext(), "frozen": frozen(weir), "killed": weir.killed()}[
            request.param
        ]:
            yield

    return during


def test_a_source_pauses_when_its_topic_is_created_again(kafka, weir, meanwhile):
    topic = Topic(kafka)
    topic.send(*numbers(0, 1))
    weir(f"CREATE STREAM s (n INT) WITH ({topic.options})")
    weir.awaits("SELECT n FROM s", "0", "1")
    with meanwhile():
        topic.recreate()
        topic.send(*numbers(10, 11, 12))
    wait_for(lambda: "created again" in weir.awaits_status("s", "paused"))
    assert weir.rows("SELECT n FROM s") == ["0", "1"]
    weir("ALTER STREAM s SET (offset = 'earliest')")
    weir.awaits("SELECT n FROM s", "0", "1", "10", "11", "12")
    assert "a new topic" in weir.rows("SELECT detail FROM weir.losses")[0]
    weir.restart()
    topic.send(*numbers(13))
    weir.awaits("SELECT n FROM s", "0", "1", "10", "11", "12", "13")


@pytest.mark.parametrize("config", [{}, {"cleanup.policy": "compact"}], ids=["plain", "compacted"])
def test_a_new_topic_is_known_with_a_transactions_marker_where_the_last_message_was(kafka, weir, config):
    topic = Topic(kafka, config=config)
    topic.send(*numbers(0, 1), key="a")
    weir(f"CREATE STREAM s (n INT) WITH ({topic.options})")
    weir.awaits("SELECT n FROM s", "0", "1")
    with weir.killed():
        topic.recreate()
        topic.producer = topic.new_producer(**{"transactional.id": topic.name})
        topic.producer.init_transactions()
        for n in (10, 11):
            topic.producer.begin_transaction()
            topic.send({"n": n}, key="a")
            topic.producer.commit_transaction()
    assert "created again" in weir.awaits_status("s", "paused")


def test_a_sink_that_builds_on_its_topic_pauses_when_that_is_created_again(kafka, weir, meanwhile):
    keyed, events = Topic(kafka), Topic(kafka)
    create = f"CREATE SINK keyed WITH ({keyed.options}, key = 'k') AS {TOTALS}"
    weir(f"CREATE STREAM t (k TEXT, n INT); INSERT INTO t VALUES ('a', 1); {create}")
    weir(f"CREATE SINK events WITH ({events.options}) AS SELECT n FROM t")
    with meanwhile():
        keyed.recreate()
        events.recreate()
        keyed.send("x", "y", "z")
    weir("INSERT INTO t VALUES ('b', 2)")
    assert "created again" in weir.awaits_status("keyed", "paused")
    assert keyed.values() == ["x", "y", "z"]
    wait_for(events.values, ['{"n":2}'])
    weir(f"DROP SINK keyed; {create}")
    wait_for(
        lambda: dict(keyed.read()[3:]),
        {f'{{"k":"{k}"}}': f'{{"k":"{k}","total":{n}}}' for k, n in ["a1", "b2"]},
    )


def test_a_table_finds_the_deletes_whose_tombstones_were_compacted_away(kafka, weir):
    topic = Topic(kafka, 2, config=COMPACTED)
    put(topic, "elsewhere", 9, partition=1)
    for k, n in [("kept", 1), ("changed", 2), ("deleted", 3)]:
        put(topic, k, n)
    topic.send("{oops", key="bad")
    weir(f"CREATE TABLE t (k TEXT PRIMARY KEY, n INT) WITH ({topic.options})")
    weir("CREATE STREAM changes AS ISTREAM(SELECT * FROM t WHERE k <> 'filler')")
    before = weir.rows("SELECT k, n FROM changes")
    with weir.killed():
        put(topic, "changed", 4)
        put(topic, "deleted", None)
        topic.compact(lacks("deleted"))
    expected = ["changed 4", "elsewhere 9", "kept 1"]
    weir.awaits("SELECT * FROM t WHERE k <> 'filler' ORDER BY k", *expected)
    assert weir.rows("SELECT k, n FROM changes") == [*before, "changed 4"]
    assert weir.rows("SELECT count(*) FROM weir.rejected WHERE raw <> '{oops'") == ["0"]
    assert int(weir.rows("SELECT count(*) FROM weir.rejected")[0]) <= 1
    weir.restart()
    assert weir.rows("SELECT * FROM t WHERE k <> 'filler' ORDER BY k") == expected


def test_rows_that_go_because_their_messages_have_expired_are_noted(kafka, weir):
    topic = Topic(kafka, config={"cleanup.policy": "compact,delete"})
    put(topic, "expired", 1)
    weir(f"CREATE TABLE t (k TEXT PRIMARY KEY, n INT) WITH ({topic.options})")
    with weir.killed():
        put(topic, "unread", 2)
        put(topic, "kept", 3)
        kafka.administer("purge", topic.name, 2)
    weir.awaits_status("t", "paused")
    weir("ALTER TABLE t SET (offset = 'earliest')")
    weir.awaits("SELECT k FROM t", "kept")
    assert len(weir("SELECT * FROM weir.losses WHERE detail LIKE '%have expired%'")) == 1


def test_a_keyed_sink_goes_on_after_its_last_message_is_compacted_away(kafka, weir):
    topic = Topic(kafka, config=COMPACTED)
    weir("CREATE TABLE t (k TEXT, n INT); INSERT INTO t VALUES ('a', 1), ('b', 2)")
    weir(f"CREATE SINK k WITH ({topic.options}, key = 'k') AS {TOTALS}; DELETE FROM t WHERE k = 'b'")
    weir.awaits_delivery("k")
    with weir.killed():
        topic.compact(lacks("b"))
    weir("INSERT INTO t VALUES ('c', 3)")
    wait_for(lambda: '{"k":"c","total":3}' in topic.values())


def test_a_damaged_segment_stops_the_source_and_gives_no_wrong_value(kafka, weir):
    topic = Topic(kafka)
    weir(f"CREATE STREAM s (n INT) WITH ({topic.options})")
    with weir.killed():
        for n in (1, 2222222, 3):
            topic.send({"n": n})
        with next((kafka.folder / "data" / f"{topic.name}-0").glob("*.log")).open("r+b") as segment:
            segment.seek(segment.read().index(b"2222222"))
            segment.write(b"7")
    wait_for(lambda: "CRC" in (weir.awaits_status("s", "retrying") or ""))
    weir.awaits("SELECT n FROM s", "1")
    weir("ALTER STREAM s SET (offset = 'latest')")
    topic.send({"n": 4})
    weir.awaits("SELECT n FROM s", "1", "4")
