"""The steps that a query makes of its input. Every tick is a step, so nothing needs a list of deadlines."""

import math
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from enum import Enum

from properties.feed import TABLES, Commit, Insert

# A row that waits for its peers comes out once the watermark passes its tick: in its own ROW step if the same
# event lets the row be taken, and otherwise in a PASSING step.
Kind = Enum("Kind", "INITIAL ROW PASSING PASSED COMMIT")


@dataclass(frozen=True)
class Step:
    kind: Kind
    time: int | None  # of a ROW, or the tick that the watermark has PASSED
    watermark: int  # the first tick that had not passed before this step
    tables: dict
    row: Insert | None = None
    peers: tuple | None = None  # if the row's tick is passing: the rows of that tick that are yet to be taken


class Clock:
    def __init__(self, feed, ordered):
        self.delays = feed.delays
        self.ordered = ordered
        self.watermarks = dict.fromkeys(feed.delays, -math.inf)
        times = [event.time for event in feed.events if not isinstance(event, Commit)]
        self.next_tick = min(times, default=0) - max(self.delays.values(), default=0)
        self.waiting = []
        self.taken = {}  # by their times
        self.tables = {}
        self.steps = []

    def watermark(self):
        return min(self.watermarks.values(), default=-math.inf)

    def add(self, kind, time=None, row=None, peers=None):
        self.steps.append(Step(kind, time, self.next_tick, self.tables, row, peers))

    def receive(self, event):
        is_row = isinstance(event, Insert)
        is_late = event.time < self.watermarks[event.stream]
        promise = event.time - (self.delays[event.stream] if is_row else 0)
        self.watermarks[event.stream] = max(self.watermarks[event.stream], promise)
        if is_row and self.ordered and not is_late:
            self.waiting.append(event)
        self.move_to(self.watermark())
        if is_row and not self.ordered:
            self.add(Kind.ROW, event.time, event)

    def move_to(self, now):
        self.waiting.sort(key=lambda row: row.time)
        while self.waiting and self.waiting[0].time <= now:
            row = self.waiting.pop(0)
            self.pass_ticks_before(row.time)
            if row.time == now:
                self.add(Kind.ROW, row.time, row)
                self.taken.setdefault(row.time, []).append(row)
                continue
            peers = tuple(other for other in self.waiting if other.time == row.time)
            for earlier in self.taken.pop(row.time, []):
                self.add(Kind.PASSING, row.time, earlier, (row, *peers))
            self.add(Kind.ROW, row.time, row, peers)
        self.pass_ticks_before(now)

    def pass_ticks_before(self, time):
        while self.next_tick < time:
            for row in self.taken.pop(self.next_tick, []):
                self.add(Kind.PASSING, self.next_tick, row, ())
            self.add(Kind.PASSED, self.next_tick)
            self.next_tick += 1


def table_versions(feed):
    """The tables' contents at first, and after each commit."""
    with closing(sqlite3.connect(":memory:")) as database:
        commits = [event.statements for event in feed.events if isinstance(event, Commit)]
        versions = []
        for statements in [[TABLES[name] for name in feed.tables], *commits]:
            for sql in statements:
                database.execute(sql)
            versions.append(
                {name: database.execute(f"SELECT * FROM {name}").fetchall() for name in feed.tables}
            )
        return versions


def steps_of(feed, ordered, history, ticks_after_end=None):
    """The query starts after `history` events, and replays them against the tables as they are by then.

    With `ticks_after_end` the input ends, and time runs on for that long.
    """
    clock = Clock(feed, ordered)
    past_commits = sum(isinstance(event, Commit) for event in feed.events[:history])
    versions = iter(table_versions(feed)[past_commits:])
    clock.tables = next(versions)
    clock.add(Kind.INITIAL)
    for index, event in enumerate(feed.events):
        if not isinstance(event, Commit):
            clock.receive(event)
        elif index >= history:
            clock.tables = next(versions)
            clock.add(Kind.COMMIT)
    if ticks_after_end is not None:
        times = [event.time for event in feed.events if isinstance(event, Insert)]
        clock.move_to(max([clock.watermark(), *times]) + ticks_after_end)
    return clock.steps
