"""The model's nodes that wait for time to pass: closing windows, interval joins, OVER, RSTREAM and EMIT."""

import re
from dataclasses import dataclass, field

from properties.model import AtEnd, Node, Sliding, evaluate, minus
from properties.steps import Kind


@dataclass
class Group:
    """The rows of one window that fire together, for each input."""

    rows: tuple = field(default_factory=lambda: ([], []))
    news: int = 0  # rows since it last fired
    shown: tuple = ()


@dataclass
class Window:
    start: int
    end: int
    last_tick: int  # it closes when this has passed
    groups: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Trigger:
    every_rows: int | None = None
    every_ticks: int | None = None
    lateness: int = 0
    mode: str | None = None
    by_key: bool = False  # whether the query groups by k

    def sql(self):
        parts = [
            self.every_rows and f"EVERY {self.every_rows} ROWS",
            self.every_ticks and f"EVERY {self.every_ticks}",
            self.lateness and f"ALLOW LATENESS {self.lateness}",
            self.mode,
        ]
        return " EMIT " + " ".join(filter(None, parts)) if any(parts) else ""

    def retracts(self):
        return self.mode == "RETRACTING" or bool(self.sql() and not self.mode)


def evaluate_in(window, select, *inputs):
    bounds = f"{window.start} AS window_start, {window.end} AS window_end"
    return evaluate(select.replace("window_start, window_end", bounds), *inputs)


class Closing(Node):
    """A SELECT that is evaluated once for each window. A subclass says which windows a row belongs to."""

    at_end = AtEnd.DRAINS

    def __init__(self, select, inputs, size, brackets, twin=None, trigger=None):
        self.inputs, self.brackets, self.twin = inputs, brackets, twin or select
        # The keys of a partition count as grouping keys, so one whose rows WHERE drops has no result.
        if brackets.partition and "min(p.k) AS k" in self.twin:
            self.twin = re.sub(
                r"( AS p WHERE .*?)( HAVING |\) ORDER BY |$)", r"\1 GROUP BY ''\2", self.twin, count=1
            )
        self.trigger = trigger or Trigger()
        items = [f"{node.from_item()} {brackets.around(size)}" for node in inputs]
        self.sql = select.format(*items) + self.trigger.sql()
        self.is_stream = not self.trigger.retracts()
        self.windows = {}
        if self.trigger.sql():
            self.at_end = AtEnd.UNKNOWN

    def rows_at(self, step, *inputs):
        for side, rows in enumerate(inputs):
            for partition, row in self.brackets.admit(rows):
                for window in self.windows_of(step, partition):
                    group = window.groups.setdefault(row[0] if self.trigger.by_key else None, Group())
                    group.rows[side].append(row)
                    group.news += 1
        groups = [(window, group) for window in self.windows.values() for group in window.groups.values()]
        fired = [row for pair in groups if self.is_due(step, *pair) for row in self.fire(*pair)]
        return fired if self.is_stream else [row for _, group in groups for row in group.shown]

    def is_due(self, step, window, group):
        if not group.news:
            return False
        if group.news == self.trigger.every_rows or window.last_tick < step.watermark:
            return True
        every = self.trigger.every_ticks
        return step.kind == Kind.PASSED and (
            step.time == window.last_tick or bool(every and (step.time + 1) % every == 0)
        )

    def fire(self, window, group):
        group.shown = evaluate_in(window, self.twin, *group.rows)
        group.news = 0
        if self.trigger.mode == "DISCARDING":
            group.rows = ([], [])
        return group.shown


class Hopping(Closing):
    def __init__(self, *arguments, length, slide, offset=0, fill=False, **options):
        super().__init__(*arguments, **options)
        self.length, self.slide, self.offset, self.fill = length, slide, offset, fill
        if fill:
            self.at_end = AtEnd.UNKNOWN

    def starts_around(self, time):
        return [s for s in range(time - self.length + 1, time + 1) if (s - self.offset) % self.slide == 0]

    def window_at(self, start):
        return self.windows.setdefault(start, Window(start, start + self.length, start + self.length - 1))

    def windows_of(self, step, _partition):
        kept_for = self.length + self.trigger.lateness
        return [self.window_at(s) for s in self.starts_around(step.time) if step.watermark < s + kept_for]

    def rows_at(self, step, *inputs):
        if self.fill and step.kind == Kind.PASSED and self.windows:
            start = step.time + 1 - self.length
            if start > min(self.windows) and start in self.starts_around(step.time):
                self.window_at(start).groups.setdefault(None, Group(news=1))
        return super().rows_at(step, *inputs)


class Sessions(Closing):
    makes_ordered = True

    def __init__(self, *arguments, gap, **options):
        super().__init__(*arguments, **options)
        self.gap = gap
        self.latest = {}

    def windows_of(self, step, partition):
        session = self.latest.get(partition)
        if not session or step.time > session.end:
            session = self.latest[partition] = self.windows[partition, step.time] = Window(step.time, 0, 0)
        session.end = session.last_tick = step.time + self.gap
        return [session]


class LateSessions(Closing):
    """Sessions that allow lateness: the result is the closed sessions of all the rows taken so far."""

    def __init__(self, *arguments, gap, **options):
        super().__init__(*arguments, **options)
        self.gap = gap
        self.partitions = {}

    def sessions(self):
        for held in self.partitions.values():
            held.sort(key=lambda entry: entry[0])
            first = 0
            for at, (time, _) in enumerate(held, 1):
                if at == len(held) or held[at][0] > time + self.gap:
                    end = time + self.gap
                    yield Window(held[first][0], end, end), [row for _, row in held[first:at]]
                    first = at

    def rows_at(self, step, arrivals):
        for partition, row in self.brackets.admit(arrivals):
            if step.time >= step.watermark - self.trigger.lateness:
                self.partitions.setdefault(partition, []).append((step.time, row))
        watermark = step.watermark + (step.kind == Kind.PASSED)
        closed = [(window, rows) for window, rows in self.sessions() if watermark > window.end]
        return [row for window, rows in closed for row in evaluate_in(window, self.twin, rows)]


class Counted(Closing):
    makes_ordered = True
    at_end = AtEnd.NOTHING

    def __init__(self, *arguments, length, slide, **options):
        super().__init__(*arguments, **options)
        self.length, self.slide = length, slide
        self.partitions = {}

    def rows_at(self, step, arrivals):
        fired = []
        for partition, row in self.brackets.admit(arrivals):
            held = self.partitions.setdefault(partition, [])
            held.append((step.time, row))
            if len(held) % self.slide == 0:
                times, rows = zip(*held[-self.length :], strict=True)
                fired += evaluate_in(Window(times[0], times[-1], times[-1]), self.twin, rows)
        return fired


class IntervalJoin(Node):
    """Joins p and q on `condition`, where q's time is from `low` to `high` ticks after p's."""

    is_stream = True
    makes_ordered = True
    at_end = AtEnd.DRAINS

    def __init__(self, columns, kind, condition, where, inputs, low, high):
        self.inputs, self.kind, self.waits = inputs, kind, (high, -low)
        bound = f"q.ts BETWEEN p.ts + {low} AND p.ts + {high}".replace("+ -", "- ")
        self.select = f"SELECT {columns} FROM {{0}} AS p # JOIN {{1}} AS q ON {condition} AND {bound}"
        self.where = where
        self.sql = self.spelt(kind).format(*[node.from_item() for node in inputs])
        self.seen = ([], [])

    def spelt(self, kind):
        return self.select.replace("#", kind) + self.where

    def rows_at(self, step, left, right):
        inner = self.spelt("INNER")
        before = evaluate(inner, *self.seen)
        self.seen = (self.seen[0] + list(left), self.seen[1] + list(right))
        rows = minus(evaluate(inner, *self.seen), before)
        for side, outer in enumerate(["LEFT", "RIGHT"]):
            if step.kind == Kind.PASSED and self.kind in (outer, "FULL"):
                sides = list(self.seen)
                sides[side] = [row for row in sides[side] if row[3] + self.waits[side] == step.time]
                rows += minus(evaluate(self.spelt(outer), *sides), evaluate(inner, *sides))
        return rows


class Over(Node):
    """Window functions ordered by time. `twin` reads the rows so far, and gives those of row number #."""

    is_stream = True
    makes_ordered = True

    def __init__(self, select, twin, source, waits_for_peers=False):
        self.inputs = [source]
        self.sql = select.format(source.from_item())
        self.twin = twin
        self.waits_for_peers = waits_for_peers
        self.at_end = AtEnd.DRAINS if waits_for_peers else AtEnd.NOTHING
        self.seen = []
        self.emitted = 0

    def rows_at(self, step, arrivals):
        self.seen += arrivals
        stream = self.inputs[0].name
        emits = step.peers is not None if self.waits_for_peers else step.kind == Kind.ROW
        if not emits or step.row.stream != stream:
            return []
        self.emitted += 1
        peers = [(*peer.values, peer.time) for peer in step.peers or () if peer.stream == stream]
        rows = self.seen + peers if self.waits_for_peers else self.seen
        return evaluate(self.twin.replace("#", str(self.emitted)), rows)


class Snapshots(Node):
    """RSTREAM, of an ordered query."""

    is_stream = True
    at_end = AtEnd.UNKNOWN

    def __init__(self, relation):
        self.inputs = [relation]
        self.sql = f"RSTREAM({relation.sql})"

    def rows_at(self, step, rows):
        changed = any(window.changed_at == step.time for window in self.find(Sliding))
        return rows if step.kind == Kind.PASSED and changed else []


class HeldBack(Node):
    """EMIT EVERY on a relation."""

    at_end = AtEnd.UNKNOWN

    def __init__(self, relation, trigger):
        self.inputs, self.trigger = [relation], trigger
        self.sql = relation.sql + trigger.sql()
        self.rows_taken = 0
        self.shown = []

    def rows_at(self, step, rows):
        self.rows_taken += step.kind == Kind.ROW
        if self.trigger.every_rows:
            is_due = step.kind == Kind.ROW and self.rows_taken % self.trigger.every_rows == 0
        else:
            is_due = step.kind == Kind.PASSED and (step.time + 1) % self.trigger.every_ticks == 0
        if is_due or step.kind == Kind.INITIAL:
            self.shown = rows
        return self.shown
