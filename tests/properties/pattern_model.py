"""A slow, obvious pattern matcher: a list of partial matches, each of which is shown every tick and event.

Filters and columns are SQL. What they read of a match is filled in as literals, and SQLite does the rest.
"""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from properties.feed import literal
from properties.model import MOST_ROWS, AtEnd, Node, Source, TooLarge, scratch_database

COLUMNS = ("k", "x", "y", "ts")
REFERENCE = re.compile(
    r"(?P<function>\w+)\((?P<of>\w+)\[\*\](?:\.(?P<argument>\w+))?\)"
    r"|(?:(?P<name>\w+)(?:\[(?P<index>[^]]+)\])?\.)?\b(?P<column>k|x|y|ts)\b"
)
QUANTIFIERS = {(0, None): "*", (1, None): "+", (0, 1): "?"}


@lru_cache(maxsize=4096)
def value_of(sql):
    return scratch_database().execute(f"SELECT {sql}").fetchone()[0]


def event_at(events, index):
    at = len(events) - 1 + int(index[4:] or 0) if index.startswith("last") else int(index)
    return events[at] if 0 <= at < len(events) else dict.fromkeys(COLUMNS)


def compute(expression, taken, incoming=None, own_name=None):
    """`taken` has the events of a match by name. A filter also has the incoming event, and its own name."""

    def fill_in(found):
        if found["function"]:
            values = [event[found["argument"] or "ts"] for event in taken.get(found["of"], [])]
            rows = ", ".join(literal([value]) for value in [None, *values])
            return f"(SELECT {found['function']}(column1) FROM (VALUES {rows}))"
        if found["name"] in (None, own_name) and not found["index"]:
            return literal([incoming[found["column"]]])
        return literal([event_at(taken.get(found["name"], []), found["index"] or "last")[found["column"]]])

    return value_of(REFERENCE.sub(fill_in, expression))


@dataclass(frozen=True)
class Operand:
    """`name=stream[filter]`, or with no name `NOT stream[filter] FOR ticks`."""

    name: str | None
    stream: str
    filter: str | None = None
    ticks: int | None = None

    def sql(self):
        source = self.stream + (f"[{self.filter}]" if self.filter else "")
        if self.name:
            return f"{self.name}={source}"
        return f"NOT {source}" + (f" FOR {self.ticks}" if self.ticks else "")

    def fits(self, event, match):
        if event["stream"] != self.stream:
            return False
        return not self.filter or bool(compute(self.filter, match.taken, event, self.name))


@dataclass(frozen=True)
class PatternStep:
    operands: tuple
    connective: str = "AND"
    least: int = 1
    most: int | None = 1

    def sql(self, is_sequence):
        return f" {self.connective} ".join(o.sql() for o in self.operands) + self.count_sql(is_sequence)

    def count_sql(self, is_sequence):
        if is_sequence and (self.least, self.most) in QUANTIFIERS:
            return QUANTIFIERS[self.least, self.most]
        if self.least == self.most:
            return f"<{self.least}>" if self.least > 1 else ""
        return f"<{self.least or ('' if self.most else 0)}:{self.most or ''}>"

    def all_or_any(self, truths):
        return all(truths) if self.connective == "AND" else any(truths)

    def needs_event(self):
        return not self.all_or_any(not (o.name and self.least) for o in self.operands)


@dataclass(frozen=True)
class Pattern:
    steps: tuple
    groups: tuple = ()  # for each EVERY, the range of its steps
    is_sequence: bool = False
    within: int | None = None
    partition: tuple = ()

    def sql(self):
        parts = [step.sql(self.is_sequence) for step in self.steps]
        for group in self.groups:
            parts[group[0]] = ("EVERY (" if len(group) > 1 else "EVERY ") + parts[group[0]]
            parts[group[-1]] += ")" if len(group) > 1 else ""
        within = "" if self.within is None else f" WITHIN {self.within}"
        partition = f" PARTITION BY {', '.join(self.partition)}" if self.partition else ""
        return f"PATTERN ({(', ' if self.is_sequence else ' -> ').join(parts)}{within}{partition})"

    def operands(self):
        return [operand for step in self.steps for operand in step.operands]


@dataclass
class Match:
    taken: dict = field(default_factory=dict)  # events by name
    at: int = 0  # the first step that is not complete
    opened: int | None = None  # when that step opened
    broken: frozenset = frozenset()  # the sides of that step whose NOT has met its event
    waits_at: tuple = (0,)  # that step, and the counts before it that still collect

    def count(self, operand):
        return len(self.taken.get(operand.name, []))

    def first_time(self):
        return min((event["ts"] for events in self.taken.values() for event in events), default=None)


class Matcher:
    """The matches of one partition of a pattern with arrows."""

    def __init__(self, pattern):
        self.pattern, self.steps = pattern, pattern.steps
        self.now = None
        self.partial, self.complete = [], []
        self.arm(Match(), 0)

    def arm(self, match, at):
        """Starts a match at a step, with what `match` took before that step."""
        names = [operand.name for step in self.steps[:at] for operand in step.operands]
        taken = {name: events for name, events in match.taken.items() if name in names}
        armed = Match(taken, at, self.now, waits_at=(at,))
        if not self.has_expired(armed):
            self.settle(armed)

    def has_expired(self, match):
        first, within = match.first_time(), self.pattern.within
        return first is not None and within is not None and self.now > first + within

    def has_room(self, match, step, operand):
        return bool(operand.name) and match.count(operand) != step.most

    def has_waited_out(self, match, operand):
        return bool(operand.ticks) and self.now >= match.opened + operand.ticks

    def is_met(self, match, step, side):
        operand = step.operands[side]
        if operand.name:
            return match.count(operand) >= step.least
        return side not in match.broken and (not operand.ticks or self.has_waited_out(match, operand))

    def settle(self, match):
        """Moves a match past the steps that it has completed, and files it."""
        if match.at == len(self.steps):
            self.complete.append(match.taken)
            return
        step = self.steps[match.at]
        sides = range(len(step.operands))
        if not step.all_or_any(self.is_met(match, step, side) for side in sides):
            if step.all_or_any(side not in match.broken for side in sides):
                self.partial.append(match)
            return
        if len(step.operands) > 1 or not step.operands[0].name:
            collecting = ()
        else:
            has_room = self.has_room(match, step, step.operands[0])
            collecting = tuple(at for at in match.waits_at if at < match.at or has_room)
        self.settle(Match(match.taken, match.at + 1, self.now, waits_at=(*collecting, match.at + 1)))
        self.rearm(match, [group for group in self.pattern.groups if group[-1] == match.at])

    def rearm(self, match, groups):
        for group in groups:
            self.arm(match, group[0])

    def move_to(self, now):
        self.now = now
        before, self.partial = self.partial, []
        for match in before:
            if self.has_expired(match):
                self.rearm(match, [group for group in self.pattern.groups if match.at in group])
            else:
                self.settle(match)

    def after_taking(self, match, event):
        """The match once the latest step that wants the event has taken it, or None if none does."""
        for at in reversed(match.waits_at):
            step = self.steps[at]
            takers = [o for o in step.operands if self.has_room(match, step, o) and o.fits(event, match)]
            if takers:
                takers = takers[:1] if step.connective == "OR" else takers
                added = {operand.name: [*match.taken.get(operand.name, []), event] for operand in takers}
                is_full = at < match.at and match.count(takers[0]) + 1 == step.most
                waits_at = tuple(range(at + is_full, match.at + 1))
                return replace(match, taken=match.taken | added, waits_at=waits_at)
        return None

    def take(self, event):
        before, self.partial = self.partial, []
        for match in before:
            broken = {
                side
                for side, operand in enumerate(self.steps[match.at].operands)
                if not operand.name and not self.has_waited_out(match, operand) and operand.fits(event, match)
            }
            self.settle(replace(self.after_taking(match, event) or match, broken=match.broken | broken))


class SequenceMatcher(Matcher):
    """Its partial matches are kept oldest first."""

    def rearm(self, _match, _groups):
        """It is each event that starts a match, and not the end of another."""

    def take(self, event):
        before, self.partial = self.partial, []
        for match in before:
            if moved := self.after_taking(match, event):
                self.settle(moved)
        wanting, self.partial = self.partial, []
        occupied = set()
        for match in wanting:
            if free := tuple(at for at in match.waits_at if at not in occupied):
                self.partial.append(replace(match, waits_at=free))
                occupied.update(free)
        if self.pattern.groups:
            self.arm(Match(), 0)


class Matches(Node):
    """A SELECT from a pattern. `columns` are expressions by name."""

    is_stream = True
    makes_ordered = True

    def __init__(self, pattern, columns):
        self.pattern, self.columns = pattern, columns
        self.inputs = [Source(name) for name in sorted({operand.stream for operand in pattern.operands()})]
        select = ", ".join(f"{expression} AS {name}" for name, expression in columns.items())
        self.sql = f"SELECT {select} FROM {pattern.sql()}"
        if any(operand.ticks for operand in pattern.operands()):
            self.at_end = AtEnd.STOPS
        self.matchers = {}

    def rows_at(self, step, *arrivals):
        for matcher in self.matchers.values():
            matcher.move_to(step.time)
        for source, rows in zip(self.inputs, arrivals, strict=True):
            for row in rows:
                event = dict(zip(COLUMNS, row, strict=True), stream=source.name)
                self.matcher_of(event).take(event)
        complete = []
        for matcher in self.matchers.values():
            complete += matcher.complete
            matcher.complete = []
            if len(matcher.partial) > MOST_ROWS:
                raise TooLarge
        return [tuple(compute(column, taken) for column in self.columns.values()) for taken in complete]

    def matcher_of(self, event):
        key = tuple(compute(expression, {}, event) for expression in self.pattern.partition)
        if key not in self.matchers:
            self.matchers[key] = (SequenceMatcher if self.pattern.is_sequence else Matcher)(self.pattern)
            self.matchers[key].move_to(event["ts"])
        return self.matchers[key]
