"""The rights that docs/connectors/kafka.md names are enough."""

import pytest

from helpers import COMPACTED, Topic, wait_for
from support.services import KAFKA_PASSWORD
from support.wire import SqlError


@pytest.fixture(scope="module")
def options_of(kafka):
    read, write = "READ TOPIC guarded", "WRITE TOPIC guarded"
    transact = ["READ GROUP weir-", "WRITE TRANSACTIONAL_ID weir-"]
    guests = {
        "source": [read],
        "sink": [read, write, *transact],
        "writer": [write, *transact],
        "observer": [read, *transact],
    }
    kafka.allow(*(f"{guest} {right}" for guest, rights in guests.items() for right in rights))
    return lambda guest, topic: (
        f"""{topic.options.replace(kafka.address, kafka.guarded_address)},
        kafka.security.protocol = 'sasl_ssl', kafka.ssl.ca.location = '{kafka.certificate}',
        kafka.ssl.endpoint.identification.algorithm = 'none', kafka.sasl.mechanism = 'PLAIN',
        kafka.sasl.username = '{guest}', kafka.sasl.password = '{KAFKA_PASSWORD}'"""
    )


def test_a_table_follows_a_sink_with_the_least_rights(kafka, weir, options_of):
    topic = Topic(kafka, 2, name="guarded-copy")
    weir("CREATE TABLE t (k INT, n INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    weir(f"CREATE TABLE copy (k INT PRIMARY KEY, n INT) WITH ({options_of('source', topic)})")
    weir(f"CREATE SINK k WITH ({options_of('sink', topic)}, key = 'k') AS SELECT * FROM t")
    weir.awaits("SELECT * FROM copy ORDER BY k", "1 1", "2 2")
    weir.restart()
    weir("DELETE FROM t WHERE k = 1")
    weir.awaits("SELECT * FROM copy", "2 2")
    weir.awaits("SELECT DISTINCT status, error FROM weir.connectors", "running -")


def test_create_names_the_right_that_is_missing(kafka, weir, options_of):
    weir("CREATE STREAM t (n INT)")
    write_only = options_of("writer", Topic(kafka, name="guarded-out"))
    with pytest.raises(SqlError, match="42501.*needs Write and Read on the topic"):
        weir(f"CREATE SINK k WITH ({write_only}) AS SELECT * FROM t")
    with pytest.raises(SqlError, match="Topic authorization failed"):
        weir(f"CREATE STREAM s (n INT) WITH ({options_of('source', Topic(kafka))})")


def test_a_sink_says_why_the_broker_refuses_its_messages(kafka, weir, options_of):
    weir("CREATE STREAM t (n INT)")
    sinks = [("observer", {}, "needs Write and Read"), ("sink", COMPACTED, "give the sink a key")]
    for guest, config, _ in sinks:
        topic = Topic(kafka, name=f"guarded-{guest}", config=config)
        weir(f"CREATE SINK by_{guest} WITH ({options_of(guest, topic)}) AS SELECT * FROM t")
    weir("INSERT INTO t VALUES (1)")
    for guest, _, advice in sinks:
        assert advice in weir.awaits_status(f"by_{guest}", "retrying")


def test_a_sink_learns_a_limit_that_it_may_not_read(kafka, weir, options_of):
    topic = Topic(kafka, name="guarded-small", config={"max.message.bytes": 100_000})
    weir("CREATE STREAM s (x TEXT)")
    weir(f"CREATE SINK k WITH ({options_of('sink', topic)}, kafka.linger.ms = 100) AS SELECT * FROM s")
    weir(
        "INSERT INTO s SELECT repeat('a', CASE n WHEN 7 THEN 150000 ELSE 1000 END)"
        " FROM generate_series(1, 300) g(n)"
    )
    wait_for(lambda: len(topic.values()), 299)
    weir.awaits(
        "SELECT detail FROM weir.rejected", "the message is larger than the topic's max.message.bytes"
    )


def test_a_table_finds_missed_deletes_without_the_topics_settings(kafka, weir, options_of):
    compacted = Topic(kafka, name="guarded-compacted", config=COMPACTED)
    purged = Topic(kafka, name="guarded-purged")
    for name, topic in [("compacted", compacted), ("purged", purged)]:
        for k in "ab":
            topic.send({"k": k}, key=f'{{"k":"{k}"}}')
        weir(f"CREATE TABLE {name} (k TEXT PRIMARY KEY) WITH ({options_of('source', topic)})")
    with weir.killed():
        # A transaction leaves a gap in the offsets too, but rows whose messages have expired are still good.
        kafka.administer("purge", purged.name, 2)
        purged.producer = purged.new_producer(**{"transactional.id": purged.name})
        purged.producer.init_transactions()
        purged.producer.begin_transaction()
        purged.send({"k": "c"})
        purged.producer.commit_transaction()
        compacted.send(None, key='{"k":"a"}')
        compacted.compact(lambda messages: '{"k":"a"}' not in dict(messages))
    weir.awaits("SELECT k FROM compacted ORDER BY k", "b", "filler")
    weir.awaits("SELECT k FROM purged ORDER BY k", "a", "b", "c")


def test_a_table_keeps_its_rows_on_a_new_topic_unless_that_is_compacted(kafka, weir, options_of):
    plain, compacted = Topic(kafka, name="guarded-again"), Topic(kafka, config=COMPACTED)
    tables = [("plain", plain, options_of("source", plain)), ("compacted", compacted, compacted.options)]
    for name, topic, options in tables:
        topic.send({"k": "old"}, key="old")
        weir(f"CREATE TABLE {name} (k TEXT PRIMARY KEY) WITH ({options})")
        topic.recreate()
        topic.send({"k": "new"}, {"k": "new"}, key="new")
        weir.awaits_status(name, "paused")
        weir(f"ALTER TABLE {name} SET (offset = 'earliest')")
    weir.awaits("SELECT k FROM compacted", "new")
    plain.send({"k": "newer"})
    weir.awaits("SELECT k FROM plain ORDER BY k", "new", "newer", "old")
    weir.awaits("SELECT object FROM weir.losses WHERE detail LIKE '%DescribeConfigs%'", "plain")
