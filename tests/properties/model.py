"""A slow, obvious model of continuous queries.

A query is a tree. At each step a node gives its rows: all of a relation, or the new ones of a stream. Windows
are lists, and SQLite works out each SELECT from scratch. A row is (k, x, y), and a source's has its time too.
"""

import copy
import sqlite3
from collections import Counter
from enum import Enum
from functools import cache, lru_cache

from properties.steps import Kind

MOST_ROWS = 400

# What the end of input does to a node. UNKNOWN is for what the model does not cover.
AtEnd = Enum("AtEnd", "NOTHING STOPS DRAINS UNKNOWN")


class TooLarge(Exception):
    """Joins have multiplied the rows until the model would be too slow."""


@cache
def scratch_database():
    database = sqlite3.connect(":memory:")
    for index in range(2):
        database.execute(f"CREATE TABLE input{index} (k TEXT, x INT, y INT, ts INT)")
    return database


def evaluate(select, *inputs):
    """The result of a SELECT in which {0} and {1} stand for the inputs."""
    return evaluate_once(select, *map(tuple, inputs))


@lru_cache(maxsize=4096)
def evaluate_once(select, *inputs):
    database = scratch_database()
    for index, rows in enumerate(inputs):
        database.execute(f"DELETE FROM input{index}")
        database.executemany(f"INSERT INTO input{index} VALUES (?, ?, ?, ?)", [(*r, None)[:4] for r in rows])
    result = database.execute(select.format("input0", "input1")).fetchall()
    if len(result) > MOST_ROWS:
        raise TooLarge
    return tuple(result)


def by_columns(row):
    return [(value is None, value) for value in row]


def minus(rows, others):
    return list((Counter(rows) - Counter(others)).elements())


class Node:
    inputs = ()
    is_stream = False
    makes_ordered = False
    at_end = AtEnd.NOTHING
    sql = None  # if it is a whole query

    def from_item(self):
        return f"({self.sql})"

    def run(self, step):
        return self.rows_at(step, *[node.run(step) for node in self.inputs])

    def walk(self):
        yield self
        for node in self.inputs:
            yield from node.walk()

    def find(self, kind):
        return [node for node in self.walk() if isinstance(node, kind)]

    def is_ordered(self):
        return any(node.makes_ordered for node in self.walk())


class Named(Node):
    def __init__(self, name):
        self.name = name

    def from_item(self):
        return self.name


class Source(Named):
    is_stream = True

    def rows_at(self, step):
        is_own = step.kind == Kind.ROW and step.row.stream == self.name
        return [(*step.row.values, step.time)] if is_own else []


class StampedSource(Source):
    """In place of its time, each row has a number that sorts by time and then by the order of taking."""

    taken = 0

    def rows_at(self, step):
        self.taken += 1
        return [(*values, (time + 1000) * 10_000 + self.taken) for *values, time in super().rows_at(step)]


class Table(Named):
    def rows_at(self, step):
        return step.tables[self.name]


class Brackets:
    """The PARTITION BY and the WHERE of a window."""

    def __init__(self, partition=None, where=None):
        self.partition = partition
        self.where = where

    def around(self, size):
        partition = f"PARTITION BY {self.partition} " if self.partition else ""
        return f"[{partition}{size}{f' WHERE {self.where}' if self.where else ''}]"

    def admit(self, rows):
        """The rows of a step that enter the window, in order, each after its partition."""
        select = f"SELECT {self.partition or 0} FROM {{0}} WHERE {self.where or 'true'}"
        return [(key, row) for row in sorted(rows, key=by_columns) for key in evaluate(select, [row])]


class Sliding(Node):
    """Keeps the last `rows` of each partition, or the last `ticks`, or everything.

    With no `size` it is not written: it is what an aggregate makes of a bare stream.
    """

    def __init__(self, stream, size=None, brackets=None, rows=None, ticks=None):
        self.inputs = [stream]
        self.size, self.brackets, self.rows, self.ticks = size, brackets or Brackets(), rows, ticks
        self.makes_ordered = bool(rows or ticks) and "RECENT" not in size
        self.at_end = AtEnd.STOPS if ticks else AtEnd.NOTHING
        self.partitions = {}
        self.changed_at = None

    def from_item(self):
        return self.inputs[0].from_item() + (f" {self.brackets.around(self.size)}" if self.size else "")

    def rows_at(self, step, arrivals):
        for key, row in self.brackets.admit(arrivals):
            self.partitions.setdefault(key, []).append((step.time, row))
            self.changed_at = step.time
        for held in self.partitions.values():
            if self.rows:
                del held[: -self.rows]
            while self.ticks and step.time is not None and held and held[0][0] + self.ticks <= step.time:
                del held[0]
                self.changed_at = step.time
        return [row for held in self.partitions.values() for _, row in held]


class Select(Node):
    """Ordinary SQL. Over a stream it is a filter or a look-up. `twin` is SQLite's spelling, if another."""

    def __init__(self, select, inputs, twin=None):
        self.inputs = inputs
        self.is_stream = any(node.is_stream for node in inputs)
        self.sql = select.format(*[node.from_item() for node in inputs])
        self.twin = twin or select

    def rows_at(self, step, *inputs):
        return evaluate(self.twin, *inputs)


class Changes(Node):
    """ISTREAM or DSTREAM. With no `keyword` it is not written: it is how an inner join of streams grows."""

    is_stream = True

    def __init__(self, relation, keyword=None):
        self.inputs = [relation]
        self.sql = f"{keyword}({relation.sql})" if keyword else relation.sql
        self.removals = keyword == "DSTREAM"
        self.before = []

    def rows_at(self, step, now):
        before, self.before = self.before, now
        if step.kind == Kind.INITIAL or before == now:
            return []
        return minus(before, now) if self.removals else minus(now, before)


def changes_of(query, steps):
    """For each step that changes the result: the step, the rows removed and the rows added."""
    query = copy.deepcopy(query)
    changes = []
    before = []
    for step in steps:
        now = query.run(step)
        removed, added = ([], []) if now == before else (minus(before, now), minus(now, before))
        if removed or added:
            changes.append((step, removed, added))
        before = [] if query.is_stream else now
    return changes


def contents_after(changes):
    contents = Counter()
    for _, removed, added in changes:
        contents.subtract(removed)
        contents.update(added)
    return list(contents.elements())


class Constant(Node):
    def __init__(self, rows):
        self.rows = rows

    def rows_at(self, _step):
        return self.rows


def slides(relation):
    if isinstance(relation, Sliding):
        return bool(relation.rows or relation.ticks)
    return not relation.is_stream and any(map(slides, relation.inputs))


def as_one_shot(query, steps):
    """In a one-shot query, a look-up sees its relation as it is at the end, unless that slides."""
    query = copy.copy(query)
    query.inputs = [as_one_shot(node, steps) for node in query.inputs]
    if isinstance(query, Select) and query.is_stream:
        query.inputs = [
            node if node.is_stream or slides(node) else Constant(contents_after(changes_of(node, steps)))
            for node in query.inputs
        ]
    return query
