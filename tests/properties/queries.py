"""Random queries over sliding windows and tables. Each has the columns k, x and y, so that any can nest."""

from properties.model import Brackets, Changes, Select, Sliding, Source, Table

PREDICATES = [
    "@x > 1",
    "@x <> 3",
    "@k <> 'q'",
    "@x <= @y",
    "@y IS NOT NULL",
    "(@k = 'p' OR @y > 1)",
    "(@x IS NULL OR @x < 3)",
    "coalesce(@y, 0) IN (0, 2, 3)",
]
NUMBERS = [
    "@x",
    "@x",
    "@y",
    "@y",
    "@x + @y",
    "@x % 2",
    "coalesce(@y, 7)",
    "CASE WHEN @x > 2 THEN @y END",
    "1",
]
AGGREGATES = [
    "count(*)",
    "count(@x)",
    "sum(@x)",
    "sum(@x * 2 - @y)",
    "min(@x)",
    "max(@y)",
    "count(DISTINCT @k)",
    "sum(DISTINCT @y)",
    "count(*) FILTER (WHERE @x > 2)",
    "max(@x) FILTER (WHERE @k = 'p')",
]
JOIN_CONDITIONS = [
    "p.k = q.k",
    "p.k = q.k",
    "p.x = q.y",
    "p.k = q.k AND p.x = q.x",
    "p.k = q.k AND p.x < q.x",
    "p.k = q.k AND p.x > 1",
    "p.k = q.k AND q.y <> 2",
    "p.k IS NOT DISTINCT FROM q.k",
    "p.x + 1 = q.x",
    "p.x > q.y + 1",
    "(p.x = q.x OR p.y = q.y)",
]
SUBQUERY_TESTS = [
    "p.x IN (SELECT q.y FROM {1} AS q WHERE #)",
    "p.x NOT IN (SELECT q.y FROM {1} AS q WHERE #)",
    "(p.y = 2 OR p.k IN (SELECT q.k FROM {1} AS q WHERE #))",
    "EXISTS (SELECT 1 FROM {1} AS q WHERE #)",
    "NOT EXISTS (SELECT 1 FROM {1} AS q WHERE #)",
    "p.x >= (SELECT avg(q.x) FROM {1} AS q WHERE #)",
    "p.y = (SELECT max(q.y) FROM {1} AS q WHERE #)",
]
SUBQUERY_VALUES = [
    "(SELECT count(*) FROM {1} AS q WHERE #)",
    "(SELECT sum(q.x) FROM {1} AS q WHERE #)",
    "CASE p.x IN (SELECT q.x FROM {1} AS q WHERE #) WHEN true THEN 1 WHEN false THEN 0 END",
]
TIES = "k NULLS LAST, x NULLS LAST, y NULLS LAST"


class Queries:
    def __init__(self, random):
        self.random = random
        self.pick = random.choice
        # What RECENT means in a query that another window makes ordered is left open, so they do not mix.
        self.ordered = self.chance(0.75)
        self.tables = self.chance(0.4)

    def query(self):
        depth = self.pick([1, 1, 2, 2, 3])
        return self.relation_query(depth) if self.chance(0.65) else self.stream_query(depth)

    # Pieces of SQL

    def chance(self, probability):
        return self.random.random() < probability

    def over(self, alias, choices):
        return self.pick(choices).replace("@", f"{alias}." if alias else "")

    def where(self, *aliases):
        return f" WHERE {self.over(self.pick(aliases), PREDICATES)}" if self.chance(0.35) else ""

    def columns(self, *aliases):
        k, x, y = (self.over(self.pick(aliases), choices) for choices in (["@k"], NUMBERS, NUMBERS))
        return f"{k} AS k, {x} AS x, {y} AS y"

    def order(self):
        """Weir's spelling, and SQLite's."""
        column, direction = self.pick("kxxy"), self.pick(["ASC", "DESC"])
        nulls = self.pick(["", "", " NULLS FIRST", " NULLS LAST"])
        default = " NULLS LAST" if direction == "ASC" else " NULLS FIRST"
        return f"{column} {direction}{nulls}", f"{column} {direction}{nulls or default}"

    def brackets(self):
        partition = self.pick([None, None, "k", "k", "x % 2, k"])
        return Brackets(partition, self.over("", PREDICATES) if self.chance(0.25) else None)

    def subquery_condition(self):
        return self.over("q", [*PREDICATES, "true", "true"])

    # SELECTs, in which {0} and {1} stand for FROM items

    def projection(self, distinct=""):
        return f"SELECT {distinct}{self.columns('p')} FROM {{0}} AS p{self.where('p')}"

    def aggregation(self):
        x, y = self.over("p", AGGREGATES), self.over("p", AGGREGATES)
        columns, groups = self.pick(
            [
                (f"min(p.k) AS k, {x} AS x", ""),
                (f"p.k AS k, {x} AS x", " GROUP BY p.k"),
                (f"p.k AS k, {x} AS x", " GROUP BY 1"),
                (f"max(p.k) AS k, {x} AS x", " GROUP BY p.y"),
                ("p.k AS k, p.x % 2 AS x", " GROUP BY p.k, p.x % 2"),
            ]
        )
        having = f" HAVING {self.over('p', AGGREGATES)} > 1" if self.chance(0.25) else ""
        return f"SELECT {columns}, {y} AS y FROM {{0}} AS p{self.where('p')}{groups}{having}"

    def join(self, kinds):
        kind, condition = self.pick(kinds), self.pick(JOIN_CONDITIONS)
        start = f"SELECT {self.columns('p', 'q')} FROM {{0}} AS p"
        if kind == ",":
            return f"{start}, {{1}} AS q WHERE {condition}"
        return f"{start} {kind} {{1}} AS q ON {condition}{self.where('p', 'q')}"

    def with_subquery(self):
        if self.chance(0.7):
            select = f"SELECT {self.columns('p')} FROM {{0}} AS p WHERE {self.pick(SUBQUERY_TESTS)}"
        else:
            select = f"SELECT p.k, p.x, {self.pick(SUBQUERY_VALUES)} AS y FROM {{0}} AS p{self.where('p')}"
        return select.replace("#", self.subquery_condition())

    def set_operation(self, operator):
        """Weir's spelling, and SQLite's, which has no INTERSECT ALL or EXCEPT ALL."""
        columns = self.pick(["k, x, y", "k, x, 0 AS y", "k, x % 2 AS x, 0 AS y"])
        sides = [f"SELECT {columns} FROM {{{side}}} AS p{self.where('p')}" for side in range(2)]
        select = f" {operator} ".join(sides)
        if operator not in ("INTERSECT ALL", "EXCEPT ALL"):
            return select, select
        numbered = [f"SELECT *, row_number() OVER (PARTITION BY k, x, y) FROM ({side})" for side in sides]
        return select, f"SELECT k, x, y FROM ({f' {operator.split()[0]} '.join(numbered)})"

    def limited(self, select):
        order, twin_order = self.order()
        limit = f"LIMIT {self.random.randint(1, 4)}{self.pick(['', '', ' OFFSET 1', ' OFFSET 3'])}"
        twin = f"SELECT * FROM ({select}) ORDER BY {twin_order}, {TIES} {limit}"
        return f"{select} ORDER BY {order} {limit}", twin

    # Trees

    def source(self):
        return Source(self.pick("aab"))

    def stream(self, depth):
        return self.stream_query(depth) if depth > 0 and self.chance(0.6) else self.source()

    def stream_query(self, depth):
        depth -= 1
        match self.pick(["filter", "union", "look-up", "look-up", "test", "join", "changes", "changes"]):
            case "filter":
                return Select(self.projection(), [self.stream(depth)])
            case "union":
                return Select(self.set_operation("UNION ALL")[0], [self.stream(depth), self.stream(depth)])
            case "look-up" if self.chance(0.7):
                return Select(
                    self.join(["JOIN", ",", "LEFT JOIN"]), [self.stream(depth), self.relation(depth)]
                )
            case "look-up":
                return Select(self.join(["JOIN", "RIGHT JOIN"]), [self.relation(depth), self.stream(depth)])
            case "test":
                return Select(self.with_subquery(), [self.stream(depth), self.relation(depth)])
            case "join":
                sides = [Sliding(self.stream(depth)), Sliding(self.stream(depth))]
                return Changes(Select(self.join(["JOIN", ","]), sides))
        return Changes(self.relation_query(max(depth, 1)), self.pick(["ISTREAM", "DSTREAM"]))

    def window(self, stream):
        size, brackets = self.random.randint(1, 5), self.brackets()
        preceding = self.pick(["", " PRECEDING"])
        if self.chance(0.12):
            return Sliding(stream, self.pick(["RANGE UNBOUNDED", f"ROWS UNBOUNDED{preceding}"]), brackets)
        if not self.ordered:
            return Sliding(stream, f"ROWS {size} RECENT", brackets, rows=size)
        # The model gives no time to the rows that a change to a table makes.
        if self.chance(0.45) or (stream.find(Table) and stream.find(Changes)):
            return Sliding(stream, f"ROWS {size}{preceding}", brackets, rows=size)
        if self.chance(0.2):
            return Sliding(stream, "NOW", brackets, ticks=1)
        size = self.random.randint(1, 9)
        return Sliding(stream, f"RANGE {size}{preceding}", brackets, ticks=size)

    def relation(self, depth):
        if depth > 0 and self.chance(0.6):
            return self.relation_query(depth)
        if self.tables and self.chance(0.4):
            return Table(self.pick("tu"))
        return self.window(self.stream(depth))

    def relation_or_bare_stream(self, depth):
        return Sliding(self.stream(depth)) if self.chance(0.2) else self.relation(depth)

    def relation_query(self, depth):
        depth -= 1
        match self.pick(["filter", "distinct", "group", "group", "top", "join", "join", "test", "set"]):
            case "filter":
                return Select(self.projection(), [self.relation(depth)])
            case "distinct":
                return Select(self.projection("DISTINCT "), [self.relation_or_bare_stream(depth)])
            case "group":
                return Select(self.aggregation(), [self.relation_or_bare_stream(depth)])
            case "top":
                select, twin = self.limited(self.pick([self.projection, self.aggregation])())
                return Select(select, [self.relation_or_bare_stream(depth)], twin)
            case "join" if self.chance(0.1):
                sides = [Sliding(self.stream(depth)), Sliding(self.stream(depth))]
                return Select(self.join(["LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]), sides)
            case "join":
                select = self.join(["JOIN", ",", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
                return Select(select, [self.relation(depth), self.relation(depth)])
            case "test":
                return Select(self.with_subquery(), [self.relation(depth), self.relation(depth)])
        operator = self.pick(["UNION", "INTERSECT", "EXCEPT"]) + self.pick(["", " ALL"])
        select, twin = self.set_operation(operator)
        return Select(select, [self.relation(depth), self.relation(depth)], twin)
