"""What a broker has recorded of transactions, read from its own topic __transaction_state."""

import re
import struct
from collections import namedtuple

import confluent_kafka

from connectors.helpers import PATIENCE_S

ONGOING, ABORTED = 1, 5
LOG = confluent_kafka.TopicPartition("__transaction_state", 0, 0)
Change = namedtuple("Change", "id timeout_ms state")


def changes_of(topic):
    """Those of the transactions that Weir's jobs have opened on the topic, oldest first."""
    consumer = confluent_kafka.Consumer(topic.settings | {"group.id": "test", "enable.auto.commit": False})
    changes = []
    # The first transaction creates it. Running jobs add to it all the time, so its end is noted first.
    if LOG.topic in consumer.list_topics(timeout=PATIENCE_S).topics:
        _, end = consumer.get_watermark_offsets(LOG, PATIENCE_S)
        consumer.assign([LOG])
        offset = 0
        while offset < end:
            message = consumer.poll(PATIENCE_S)
            # The key is a version and a string. The value starts with a version, a producer and its epoch.
            changes.append(Change(message.key()[4:].decode(), *struct.unpack_from(">12xib", message.value())))
            offset = message.offset() + 1
    consumer.close()
    return [change for change in changes if re.fullmatch(rf"weir-{topic.name}-.*-\d+-\d+", change.id)]


def prefixes_of(topic):
    """An id is a prefix, a subtask and a checkpoint."""
    return {change.id.rsplit("-", 2)[0] for change in changes_of(topic) if change.state == ONGOING}


def count_in_state(topic, state):
    return list({change.id: change.state for change in changes_of(topic)}.values()).count(state)
