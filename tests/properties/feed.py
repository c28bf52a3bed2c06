"""Random input: rows and heartbeats for the streams a and b, and changes to the tables t and u."""

from dataclasses import dataclass
from itertools import groupby

KEYS = ["p", "p", "q", "q", "r", "a key that is too long to be stored in place", None]
NUMBERS = [-1, 0, 1, 2, 2, 3, 3, 4, None]
TABLES = {
    "t": "CREATE TABLE t (k TEXT, x INT, y INT)",
    "u": "CREATE TABLE u (k TEXT PRIMARY KEY, x INT, y INT)",
}


@dataclass(frozen=True)
class Insert:
    stream: str
    time: int
    values: tuple  # k, x, y


@dataclass(frozen=True)
class Advance:
    stream: str
    time: int


@dataclass(frozen=True)
class Commit:
    statements: tuple


@dataclass(frozen=True)
class Feed:
    delays: dict  # of each stream's watermark
    tables: list
    events: list

    def definitions(self):
        columns = "k TEXT, x INT, y INT, ts BIGINT, WATERMARK FOR ts AS ts"
        streams = [f"CREATE STREAM {name} ({columns} - {delay})" for name, delay in self.delays.items()]
        return streams + [TABLES[name] for name in self.tables]


def literal(values):
    return "(" + ", ".join("NULL" if value is None else repr(value) for value in values) + ")"


def statements_of(events):
    """Neighbouring rows of a stream share an INSERT, so that they can share a batch."""
    for stream, run in groupby(events, lambda event: isinstance(event, Insert) and event.stream):
        if stream:
            yield f"INSERT INTO {stream} VALUES " + ", ".join(literal((*e.values, e.time)) for e in run)
            continue
        for event in run:
            if isinstance(event, Advance):
                yield f"ADVANCE STREAM {event.stream} TO {event.time}"
            elif len(event.statements) == 1:
                yield event.statements[0]
            else:
                yield "; ".join(["BEGIN", *event.statements, "COMMIT"])


def random_values(random, keys=KEYS):
    return random.choice(keys), random.choice(NUMBERS), random.choice(NUMBERS)


def random_insert(random, table):
    if table == "t":
        return "INSERT INTO t VALUES " + ", ".join(literal(random_values(random)) for _ in range(2))
    row = literal(random_values(random, [key for key in KEYS if key]))
    return f"INSERT INTO u VALUES {row} ON CONFLICT (k) DO UPDATE SET x = excluded.x"


def random_write(random, table):
    where = random.choice(["k = 'p'", "k = 'q'", "x > 2", "x IS NULL", "y < 2"])
    change = random.choice(["x = 3 - x", "x = y, y = x", "y = NULL", "x = x"])
    others = [f"UPDATE {table} SET {change} WHERE {where}", f"DELETE FROM {table} WHERE {where}"]
    return random.choice([random_insert(random, table), random.choice(others)])


def random_feed(random, streams, tables):
    delays = {name: random.choice([0, 0, 1, 2, 5]) for name in streams}
    events = [Commit((random_insert(random, name),)) for name in tables for _ in range(random.randrange(3))]
    clocks = dict.fromkeys(streams, random.randint(-20, 5))
    length = random.randint(20, 50)
    while len(events) < length:
        if tables and (not streams or random.random() < 0.3):
            writes = [random_write(random, random.choice(tables)) for _ in range(random.choice([1, 1, 3]))]
            events.append(Commit(tuple(writes)))
            continue
        # The stream that is behind goes next more often, so that the streams' times overlap.
        name = random.choice([*streams, min(streams, key=clocks.get)])
        if random.random() < 0.2:
            clocks[name] += random.choice([0, 1, 2, 9])
            events.append(Advance(name, clocks[name] - random.choice([0, 0, 3])))
            continue
        for _ in range(random.choice([1, 2, 3, 5, 12])):
            clocks[name] += random.choice([0, 0, 0, 1, 1, 1, 2, 5])
            behind = random.randint(0, delays[name] + (8 if random.random() < 0.15 else 0))
            events.append(Insert(name, clocks[name] - behind, random_values(random)))
    events += [
        Advance(name, clocks[name] + random.randint(0, 15)) for name in streams if random.random() < 0.6
    ]
    return Feed(delays, tables, events)
