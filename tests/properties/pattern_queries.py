"""Random patterns. Each family leans on one kind of step, and mixes in the others."""

import itertools

from properties.event_time_queries import EventTimeQueries
from properties.model import Select
from properties.pattern_model import Matches, Operand, Pattern, PatternStep
from properties.queries import PREDICATES

# In these, # is an event that the match has taken, and * is all the events of a step.
EQUALITIES = ["k = #k", "k = #k", "#x = x", "y = #x + 1", "x % 2 = #y % 2", "k = #k AND x % 2 = #x % 2"]
COMPARISONS = [
    "x >= #x",
    "y < #x + 2",
    "k <> #k",
    "ts > #ts + 1",
    "#x > 1",
    "k IS NOT DISTINCT FROM #k",
    "(k = #k OR x = #y)",
    "(#x IS NULL OR x <= #x)",
    "x + #y = 3",
]
TOTALS = [
    "count(*) < 3",
    "x <= count(*)",
    "x % 2 = count(*) % 2",
    "coalesce(sum(*.x), 0) + x < 7",
    "y <= max(*.y)",
]
FIRST_OR_NEXT = ["(#x IS NULL OR x >= #x)", "k = coalesce(#k, k)", "(#ts IS NULL OR ts > #ts)"]
INDEXES = ["", "[0]", "[0]", "[1]", "[last]", "[last-1]"]
COUNTS = [(2, 2), (3, 3), (1, 2), (1, 3), (2, 4), (1, None), (2, None), (0, 1), (0, 2), (0, None)]
QUANTIFIED = [(0, 1), (0, None), (1, None)] * 3 + [(2, 2), (2, 3)]
KINDS = {
    "events": ["event"],
    "counts": ["event", "count", "count"],
    "logic": ["event", "count", "pair", "pair"],
    "absence": ["event", "count", "absence", "absence"],
    "mixed": ["event", "event", "count", "pair", "absence"],
    "sequence": ["event"] * 4 + ["count"] * 5 + ["pair"],
    "fixed_sequence": ["event"],
    "composed": ["event", "event", "event", "count", "pair", "absence"],
}


class PatternQueries(EventTimeQueries):
    FAMILIES = tuple(KINDS)

    def __init__(self, family, random):
        super().__init__(family, random)
        self.is_sequence = family.endswith("sequence")
        self.streams = self.pick(["a", "ab", "ab"] + ["a"] * 2 * self.is_sequence)
        self.names = (f"e{n}" for n in itertools.count(1))
        self.is_count = {}  # for each name of the steps so far

    def query(self):
        pattern = self.pattern()
        if self.family != "composed":
            return Matches(pattern, {f"c{n}": column for n, column in enumerate(self.telling_columns())})
        matches = Matches(
            pattern, {name: self.event_of(self.pick(list(self.is_count))) + name for name in "kxy"}
        )
        if self.chance(0.3):
            return Select(self.aggregation(), [self.window(matches)])
        return self.pick([self.time_window, self.session_window, self.count_window])(matches)

    def telling_columns(self):
        """Enough to tell which events each step has taken."""
        for name, is_count in self.is_count.items():
            yield from (f"{name}.ts", f"{name}.{self.pick('kxy')}")
            if is_count:
                yield from (f"count({name}[*])", f"sum({name}[*].ts)", self.event_of(name) + self.pick("kxy"))
                yield f"{self.pick(['count', 'sum', 'min', 'max'])}({name}[*].{self.pick('xy')})"

    def event_of(self, name):
        return f"{name}{self.pick(INDEXES) if self.is_count[name] else ''}."

    def total_of(self, name):
        return self.pick(TOTALS).replace("(*", f"({name}[*]")

    def conditions(self, name, is_count):
        if self.chance(0.3):
            yield self.over(self.pick([None, name]), PREDICATES)
        for choices in (EQUALITIES, COMPARISONS):
            if self.is_count and self.chance(0.15 if self.is_sequence else 0.3):
                yield self.pick(choices).replace("#", self.event_of(self.pick(list(self.is_count))))
        counts = [earlier for earlier, is_counted in self.is_count.items() if is_counted] + [name] * is_count
        if counts and self.chance(0.2):
            yield self.total_of(self.pick(counts))
        if is_count and self.chance(0.25):
            yield self.pick(FIRST_OR_NEXT).replace("#", f"{name}[{self.pick(['0', 'last', 'last-1'])}].")

    def operand(self, name, is_count=False, ticks=None):
        return Operand(name, self.pick(self.streams), " AND ".join(self.conditions(name, is_count)), ticks)

    def event(self):
        return PatternStep((self.operand(next(self.names)),))

    def count(self):
        least, most = self.pick(QUANTIFIED if self.is_sequence else COUNTS)
        return PatternStep((self.operand(next(self.names), is_count=True),), least=least, most=most)

    def pair(self):
        return PatternStep(self.event().operands + self.event().operands, self.pick(["AND", "OR"]))

    def absence(self):
        timed = self.operand(None, ticks=self.random.randint(1, 5))
        form = self.pick(["alone", "alone", "until", "AND", "OR"])
        if form == "alone":
            return PatternStep((timed,))
        if form == "until":
            operands = [self.operand(None), *self.event().operands]
        elif self.chance(0.25):
            operands = [timed, self.operand(None, ticks=self.random.randint(1, 5))]
        else:
            operands = [timed, *self.event().operands]
        self.random.shuffle(operands)
        return PatternStep(tuple(operands), "OR" if form == "OR" else "AND")

    def steps(self):
        steps = []
        length = self.pick([2, 2, 3, 3, 4] + [1] * (not self.is_sequence))
        while len(steps) < length or not any(step.needs_event() for step in steps):
            has_begun = any(step.needs_event() for step in steps)
            kind = self.pick([kind for kind in KINDS[self.family] if has_begun or kind != "absence"])
            steps.append(getattr(self, kind)())
            self.is_count |= {operand.name: kind == "count" for operand in steps[-1].operands if operand.name}
        return steps

    def groups(self, steps):
        if self.is_sequence:
            return [range(self.pick([1, 1, 1, len(steps)]))] if self.chance(0.9) else []
        groups, first = [], 0
        while first < len(steps):
            group = range(first, min(len(steps), first + self.pick([1, 1, 1, 2, 2, 3])))
            if any(steps[at].least for at in group) and self.chance(0.3 if groups else 0.75):
                groups.append(group)
                first = group[-1]
            first += 1
        return groups

    def pattern(self):
        steps = self.steps()
        within = self.random.randint(1, 12) if self.chance(0.5) else None
        partition = self.pick([(), (), (), (), ("k",), ("k",), ("x % 2",), ("k", "y > 1")])
        return Pattern(tuple(steps), tuple(self.groups(steps)), self.is_sequence, within, partition)
