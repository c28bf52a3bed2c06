"""Random queries of each family of operators that event_time_model.py covers."""

from copy import deepcopy

from properties.event_time_model import (
    Counted,
    HeldBack,
    Hopping,
    IntervalJoin,
    LateSessions,
    Over,
    Sessions,
    Snapshots,
    Trigger,
)
from properties.model import Brackets, Changes, Select, Sliding, StampedSource
from properties.queries import AGGREGATES, JOIN_CONDITIONS, PREDICATES, TIES, Queries

CORRELATIONS = ["q.k = p.k", "q.k = p.k", "q.x > p.x", "q.k = p.k AND q.y <> p.y", "(q.x = p.y OR q.k = p.k)"]
RUNNING = ["count(*)", "count(x)", "sum(x)", "min(x)", "max(y)", "sum(x + y)", "first_value(x)"]
FRAMES = [
    "",
    "ROWS 2 PRECEDING",
    "ROWS UNBOUNDED PRECEDING",
    "ROWS BETWEEN 3 PRECEDING AND CURRENT ROW",
    "ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING",
    "ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING",
    "RANGE BETWEEN 4 PRECEDING AND CURRENT ROW",
    "RANGE BETWEEN 5 PRECEDING AND 2 PRECEDING",
    "RANGE BETWEEN CURRENT ROW AND CURRENT ROW",
]


def with_bounds(select):
    return select.replace(" FROM {0}", ", window_start, window_end FROM {0}", 1)


class EventTimeQueries(Queries):
    FAMILIES = (
        "time_window",
        "filled_window",
        "session_window",
        "count_window",
        "window_clause",
        "window_join",
        "triggered_window",
        "late_sessions",
        "interval_join",
        "over_time",
        "first_of_each_key",
        "first_and_last",
        "ranking",
        "window_functions",
        "correlated",
        "series",
        "named_subquery",
        "snapshots",
        "held_back",
        "cascade",
    )

    def __init__(self, family, random):
        super().__init__(random)
        self.family = family
        self.ordered = True
        self.tables = self.tables and family in ("ranking", "window_functions", "correlated", "series")
        self.shows_bounds = family != "cascade"

    def query(self):
        return getattr(self, self.family)()

    # Closing windows

    def plain_stream(self):
        if self.chance(0.75):
            return self.source()
        if self.chance(0.5):
            return Select(self.projection(), [self.source()])
        return Select(self.set_operation("UNION ALL")[0], [self.source(), self.source()])

    def filter_only(self):
        return Brackets(None, self.brackets().where)

    def per_window(self):
        """Weir's spelling of a SELECT over one window, and SQLite's."""
        if self.chance(0.25):
            return self.pick([self.qualified, self.over_peers])()
        select = self.pick([self.aggregation()] * 4 + [self.projection(), self.projection("DISTINCT ")])
        select = with_bounds(select) if self.shows_bounds and self.chance(0.8) else select
        return self.limited(select) if self.chance(0.2) else (select, select)

    def hopping(self, select, inputs, brackets, fill=False, **options):
        length = self.random.randint(1, 10)
        slide = self.pick([length, self.random.randint(1, length if fill else length + 3)])
        offset = self.pick([0, 0, self.random.randrange(slide)])
        size = f"TUMBLE {length}" if slide == length and self.chance(0.8) else f"RANGE {length} SLIDE {slide}"
        size += (f" OFFSET {offset}" if offset else "") + (" FILL" if fill else "")
        return Hopping(
            select, inputs, size, brackets, length=length, slide=slide, offset=offset, fill=fill, **options
        )

    def time_window(self, stream=None):
        select, twin = self.per_window()
        return self.hopping(select, [stream or self.plain_stream()], self.filter_only(), twin=twin)

    def filled_window(self):
        return self.hopping(with_bounds(self.totals(False)), [self.source()], Brackets(), fill=True)

    def session_window(self, stream=None):
        (select, twin), gap = self.per_window(), self.random.randint(1, 5)
        inputs = [stream or self.plain_stream()]
        return Sessions(select, inputs, f"SESSION {gap}", self.brackets(), twin, gap=gap)

    def count_window(self, stream=None):
        (select, twin), length = self.per_window(), self.random.randint(1, 5)
        slide = self.pick([length, self.random.randint(1, 5)])
        size = f"TUMBLE {length} ROWS" if slide == length else f"ROWS {length} SLIDE {slide}"
        inputs = [stream or self.plain_stream()]
        return Counted(select, inputs, size, self.brackets(), twin, length=length, slide=slide)

    def window_clause(self):
        """ksqlDB's spelling, in which a bare integer counts the rows of each group."""
        length, slide = self.random.randint(1, 5), self.random.randint(1, 5)
        select, source = self.totals(by_key=True), self.source()
        query = Counted(select, [source], "", Brackets("k"), length=length, slide=slide)
        size = (
            f"TUMBLING (SIZE {length})" if slide == length else f"HOPPING (SIZE {length}, ADVANCE BY {slide})"
        )
        query.sql = select.replace(" GROUP BY", f" WINDOW {size} GROUP BY").format(source.from_item())
        return query

    def window_join(self):
        select = self.join(["JOIN", ",", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        return self.hopping(select, [self.source(), self.source()], self.filter_only())

    # Triggers

    def totals(self, by_key):
        x, y = self.over("p", AGGREGATES), self.over("p", AGGREGATES)
        key, groups = ("p.k", " GROUP BY p.k") if by_key else ("min(p.k)", "")
        return f"SELECT {key} AS k, {x} AS x, {y} AS y FROM {{0}} AS p{groups}"

    def every(self):
        return {self.pick(["every_rows", "every_ticks"]): self.random.randint(1, 4)}

    def triggered_window(self):
        by_key, mode = self.chance(0.6), self.pick([None, "DISCARDING", "ACCUMULATING", "RETRACTING"])
        select = self.totals(by_key)
        if self.chance(0.25):
            # A session's bounds are left out: what they are at an early firing is left open.
            gap, trigger = self.random.randint(1, 5), Trigger(**self.every(), mode=mode, by_key=by_key)
            return Sessions(
                select, [self.source()], f"SESSION {gap}", self.brackets(), None, trigger, gap=gap
            )
        every = self.every() if self.chance(0.7) else {}
        lateness = self.random.randint(1, 8) if not every or self.chance(0.4) else 0
        trigger = Trigger(**every, lateness=lateness, mode=mode, by_key=by_key)
        return self.hopping(with_bounds(select), [self.source()], self.filter_only(), trigger=trigger)

    def late_sessions(self):
        select, gap = with_bounds(self.totals(self.chance(0.3))), self.random.randint(1, 4)
        trigger = Trigger(lateness=self.random.randint(1, 10), mode=self.pick([None, "RETRACTING"]))
        return LateSessions(
            select, [self.source()], f"SESSION {gap}", self.brackets(), None, trigger, gap=gap
        )

    def ordered_relation(self):
        while True:
            relation = self.relation_query(1)
            if relation.is_ordered() and all(window.size for window in relation.find(Sliding)):
                return relation

    def snapshots(self):
        return Snapshots(self.ordered_relation())

    def held_back(self):
        return HeldBack(self.ordered_relation(), Trigger(**self.every()))

    # Streams in time order

    def interval_join(self):
        kind, condition = self.pick(["INNER", "LEFT", "RIGHT", "FULL"]), self.pick(JOIN_CONDITIONS)
        low, high = -self.pick([0, 0, 1, 4]), self.pick([0, 1, 3, 6])
        # An outer join's NULL row would otherwise be due before the row itself.
        if kind in ("INNER", "LEFT") and self.chance(0.2):
            low = self.random.randint(0, high)
        inputs = [self.source(), self.source()]
        return IntervalJoin(self.columns("p", "q"), kind, condition, self.where("p", "q"), inputs, low, high)

    def function_over_time(self):
        """Weir's spelling; SQLite's, in which rowid is the order of taking; whether it waits for peers."""
        partition = self.pick(["", "PARTITION BY k ", "PARTITION BY k ", "PARTITION BY y % 2 "])
        if self.chance(0.3):
            call, frame = self.pick(["lag(x)", "lag(y, 2)", "lag(x, 1, 9)", "row_number()"]), ""
        else:
            call, frame = self.pick(RUNNING), self.pick(FRAMES)
        has_peers = frame.startswith("RANGE") or (not frame and call in RUNNING)
        order = "ts" if has_peers else "rowid"
        # SQLite may take the rows of one time in any order.
        if order == "ts" and call.startswith("first_value"):
            call = "min(y)"
        spellings = [
            f"{call} OVER ({partition}ORDER BY {column} {frame}".strip() + ")" for column in ("ts", order)
        ]
        return *spellings, has_peers and not frame.endswith("PRECEDING")

    def over_time(self):
        where = self.where("p")
        (x, twin_x, x_waits), (y, twin_y, y_waits) = self.function_over_time(), self.function_over_time()
        select = f"SELECT k, {x} AS x, {y} AS y FROM {{0}} AS p{where}"
        twin = f"SELECT k, {twin_x} AS x, {twin_y} AS y, rowid AS taken FROM {{0}} AS p{where}"
        return Over(select, self.of_one_row(twin), self.source(), x_waits or y_waits)

    def first_of_each_key(self):
        partition, where = self.pick(["k", "k, x", "y % 2"]), self.where("p")
        number = f"row_number() OVER (PARTITION BY {partition} ORDER BY"
        select = f"SELECT k, x, y FROM {{0}} AS p{where} QUALIFY {number} ts) = 1"
        twin = f"SELECT k, x, y, rowid AS taken, {number} rowid) AS place FROM {{0}} AS p{where}"
        return Over(select, self.of_one_row(twin) + " AND place = 1", self.source())

    @staticmethod
    def of_one_row(select):
        return f"SELECT k, x, y FROM ({select}) WHERE taken = #"

    def first_and_last(self):
        """SQLite finds the least or greatest stamp, with the value in its last two digits."""
        source = StampedSource(self.source().name)
        key, groups = self.pick(
            [("min(p.k)", ""), ("p.k", " GROUP BY p.k"), ("max(p.k)", " GROUP BY p.y % 2")]
        )
        rest = f"FROM {{0}} AS p{self.where('p')}{groups}"
        select = f"SELECT {key} AS k, first(p.x) AS x, last(p.y) AS y {rest}"
        ends = "min(ts * 100 + 50 + p.x) % 100 - 50 AS x, max(ts * 100 + 50 + p.y) % 100 - 50 AS y"
        twin, size = f"SELECT {key} AS k, {ends} {rest}", self.random.randint(1, 5)
        self.ordered = self.chance(0.6)
        return self.pick(
            [
                Select(select, [Sliding(source)], twin),
                Select(select, [self.window(source)], twin),
                Select(select, [self.window(source)], twin),
                self.hopping(select, [source], self.filter_only(), twin=twin),
                Sessions(select, [source], f"SESSION {size}", self.brackets(), twin, gap=size),
            ]
        )

    # Relations

    def qualified(self):
        function = self.pick(["row_number", "row_number", "rank", "dense_rank"])
        partition, where = self.pick(["", "PARTITION BY k ", "PARTITION BY p.y % 2 "]), self.where("p")
        order, twin_order = (f"p.{text}" for text in self.order())
        twin_order += f", {TIES}" if function == "row_number" else ""
        place, twin_place = (
            f"{function}() OVER ({partition}ORDER BY {text})" for text in (order, twin_order)
        )
        test = self.pick(["= 1", "<= 2", "< 4", "= 2", "> 1"])
        shown = self.chance(0.4)
        last = f"{place} AS y" if shown else "p.y"
        numbered = f"SELECT k, x, y, {twin_place} AS place FROM {{0}} AS p{where}"
        return (
            f"SELECT p.k, p.x, {last} FROM {{0}} AS p{where} QUALIFY {place} {test}",
            f"SELECT k, x, {'place' if shown else 'y'} FROM ({numbered}) WHERE place {test}",
        )

    def ranking(self):
        select, twin = self.qualified()
        return Select(select, [self.relation_or_bare_stream(self.pick([0, 0, 1]))], twin)

    def over_peers(self):
        """Window functions whose values do not depend on the order of ties."""
        call = self.pick(["count(*)", "sum(p.x)", "min(p.y)", "max(p.x)"])
        partition, where = self.pick(["", "PARTITION BY p.k ", "PARTITION BY p.y % 2 "]), self.where("p")
        orders = [f"ORDER BY p.{text}" for text in self.order()] if self.chance(0.5) else ["", ""]
        return tuple(
            f"SELECT p.k, p.x, {call} OVER ({partition}{order}) AS y FROM {{0}} AS p{where}"
            for order in orders
        )

    def window_functions(self):
        select, twin = self.over_peers()
        return Select(select, [self.relation(self.pick([0, 0, 1]))], twin)

    def series(self):
        first, last = "CAST(p.x % 2 AS INT)", "CAST(p.y % 4 AS INT)"
        start, where = "SELECT p.k, p.x, g.n AS y FROM {0} AS p", self.where("p")
        numbers = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(-1, 4))
        return Select(
            f"{start}, generate_series({first}, {last}) AS g(n){where}",
            [self.pick([self.stream, self.relation])(self.pick([0, 0, 1]))],
            f"{start} JOIN ({numbers}) AS g ON g.n BETWEEN {first} AND {last}{where}",
        )

    def named_subquery(self):
        """Both readers of a WITH query must see its changes in the same step."""
        select, named = (
            self.pick([self.with_subquery(), self.join(["JOIN", "FULL JOIN"])]),
            self.relation_query(1),
        )
        query = Select(select, [named, deepcopy(named)])
        query.sql = f"WITH w AS ({named.sql}) {select.format('w', 'w')}"
        return query

    def subquery_condition(self):
        if self.family != "correlated":
            return super().subquery_condition()
        return self.pick(CORRELATIONS) + (f" AND {self.over('q', PREDICATES)}" if self.chance(0.3) else "")

    def correlated(self):
        depth = self.pick([0, 0, 1])
        outer = self.stream(depth) if self.chance(0.3) else self.relation(depth)
        return Select(self.with_subquery(), [outer, self.relation(depth)])

    def cascade(self):
        """One operator's stream is another's input, so its times and its watermark must be right."""
        windows = [self.time_window, self.time_window, self.session_window, self.count_window]
        others = [self.window_join, self.interval_join, self.over_time, self.first_of_each_key]
        if self.chance(0.15):
            stream = Changes(self.ordered_relation(), self.pick(["ISTREAM", "DSTREAM"]))
        else:
            stream = self.pick(windows + others)()
        if self.chance(0.3):
            return Select(self.aggregation(), [self.window(stream)])
        self.shows_bounds = True
        return self.pick(windows)(stream)
