"""Checks a random query against the model: its steps with each set of flags, live and from history.

WEIR_SEEDS chooses the seeds: 17 is that one, 0-5000 a range, and x10 ten times as many as each test has.
A failure is cut down to a short script.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from random import Random

import pytest

from properties.feed import Feed, random_feed, statements_of
from properties.model import AtEnd, Node, Source, Table, TooLarge, as_one_shot, changes_of, contents_after
from properties.steps import Kind, steps_of
from support import results
from support.wire import SqlError

LONGER_THAN_ANY_WINDOW = 100


def seeds(default_count):
    chosen = os.environ.get("WEIR_SEEDS", "x1")
    if chosen.startswith("x"):
        return range(default_count * int(chosen[1:]))
    first, _, last = chosen.partition("-")
    return range(int(first), int(last or first) + 1)


def text_of(row):
    return ", ".join("NULL" if value is None else str(value) for value in row)


def line_of(time, rows):
    """`rows` each start with their sign."""
    return " ".join([f"@{time}", *sorted(f"{sign}({text_of(row)})" for sign, *row in rows)])


def expected_lines(changes):
    """A change to a table has the query's current time, which the model leaves open."""
    times = {Kind.INITIAL: "NULL", Kind.COMMIT: "*"}
    return [
        line_of(times.get(step.kind, step.time), [("-", *r) for r in removed] + [("+", *r) for r in added])
        for step, removed, added in changes
    ]


def compare(what, expected, actual):
    for index, (want, got) in enumerate(zip_longest(expected, actual, fillvalue="nothing"), 1):
        if want != got and not (want.startswith("@* ") and want[3:] == re.sub(r"^@.*? (?=[-+]\()", "", got)):
            raise results.Mismatch(f"{what} {index}\n--   expected {want}\n--   but got  {got}")


class ServerLost(Exception):
    pass


class Session:
    """Remembers what it has sent."""

    def __init__(self, connection, flags):
        self.connection = connection
        self.flags = flags
        self.script = []

    def run(self, *statements):
        rows = None
        for sql in statements:
            self.script.append(sql)
            rows = self.connection.query(sql)
        return rows

    def report(self, error):
        heading = f"-- weir-server --in-memory {self.flags}"
        return "\n".join([heading, *(f"{sql};" for sql in self.script), f"-- {error}"])

    def check_steps(self, subject, expected):
        rows = self.run(f"SUBSCRIBE {subject} FROM START UNTIL NOW")
        lines = [line_of(time, changes) for time, changes in results.steps_of(rows)]
        compare("step", expected, lines)
        self.script.pop()
        return lines

    def check_rows(self, sql, expected):
        want, got = (sorted(map(text_of, rows)) for rows in (expected, self.run(sql)))
        compare("sorted row", want, got)
        self.script.pop()


@dataclass(frozen=True)
class Scenario:
    query: Node
    feed: Feed
    join_at: float  # the part of the feed that is history to the second view

    def changes(self, history):
        return changes_of(self.query, steps_of(self.feed, self.query.is_ordered(), history))

    def one_shot_rows(self):
        """None if the model cannot tell: it can stop time or let it run on, but not both in one query."""
        needs = {node.at_end for node in self.query.walk()}
        if AtEnd.UNKNOWN in needs or needs >= {AtEnd.STOPS, AtEnd.DRAINS}:
            return None
        ticks_after_end = LONGER_THAN_ANY_WINDOW if AtEnd.DRAINS in needs else 0
        steps = steps_of(self.feed, self.query.is_ordered(), len(self.feed.events), ticks_after_end)
        return contents_after(changes_of(as_one_shot(self.query, steps), steps))

    def failure(self, connections):
        """A script that shows how the server differs from the model, or None."""
        events, sql = self.feed.events, self.query.sql
        cut = int(len(events) * self.join_at)
        changes = {history: self.changes(history) for history in {0, cut, len(events)}}
        lines = {history: expected_lines(steps) for history, steps in changes.items()}
        one_shot_rows = self.one_shot_rows()
        view = f"WITH (retention = '1 hour') AS {sql}"
        for flags, connection in connections.items():
            drop_objects(connection)
            session = Session(connection, flags)
            try:
                session.run(*self.feed.definitions())
                session.run(f"CREATE MATERIALIZED VIEW live {view}", *statements_of(events[:cut]))
                session.run(f"CREATE MATERIALIZED VIEW later {view}", *statements_of(events[cut:]))
                for subject, history in (("live", 0), ("later", cut), (f"({sql})", len(events))):
                    actual = session.check_steps(subject, lines[history])
                    # The times that the model leaves open must be the same on the next server,
                    # unless there is no stream and they are the server's clock.
                    if self.feed.delays:
                        lines[history] = actual
                session.check_rows("SELECT * FROM live", contents_after(changes[0]))
                if one_shot_rows is not None:
                    session.check_rows(f"SELECT * FROM ({sql}) AS whole", one_shot_rows)
            except (results.Mismatch, SqlError) as error:
                return session.report(error)
            except OSError as error:
                raise ServerLost(session.report(error)) from None
        return None

    def simpler(self):
        for node in list(self.query.walk())[1:]:
            if node.sql and node.sql != self.query.sql and names_in(node, Source) == list(self.feed.delays):
                yield replace(self, query=node)
        events = self.feed.events
        for size in (16, 4, 1):
            for at in reversed(range(0, len(events), size)):
                yield replace(self, feed=replace(self.feed, events=events[:at] + events[at + size :]))


def drop_objects(connection):
    connection.query("ROLLBACK")
    for kind, name in (("STREAM", "a"), ("STREAM", "b"), ("TABLE", "t"), ("TABLE", "u")):
        connection.query(f"DROP {kind} IF EXISTS {name} CASCADE")


def names_in(query, kind):
    return sorted({node.name for node in query.find(kind)})


def shortest_failure(scenario, connections, failure):
    for candidate in scenario.simpler():
        with suppress(TooLarge):
            if shorter := candidate.failure(connections):
                return shortest_failure(candidate, connections, shorter)
    return failure


def check_seed(connections, make_queries, seed, salt="", least_steps=0):
    random = Random(f"{seed}{salt}")
    while True:
        query = make_queries(random).query()
        feed = random_feed(random, names_in(query, Source), names_in(query, Table))
        scenario = Scenario(query, feed, random.random())
        with suppress(TooLarge):
            if least_steps and len(scenario.changes(0)) < least_steps:
                continue
            failure = scenario.failure(connections)
            break
    if failure:
        script = shortest_failure(scenario, connections, failure)
        pytest.fail(f"-- WEIR_SEEDS={seed}\n{script}", pytrace=False)
