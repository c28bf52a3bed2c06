"""Reads and writes that go by a key or an index give what SQLite gives, which has neither."""

import sqlite3
from contextlib import closing
from random import Random

import pytest

from properties.laws import seeds
from support.programs import Server

VIEW = "SELECT a, c, count(*) AS b, min(k) AS k FROM t GROUP BY a, c"
WORDS = ["", "a", "ab", "a word that is not held in place", "a word that is not held in place, longer"]
COLUMNS = "kabc"


@pytest.fixture(scope="module")
def connection():
    with Server() as server, server.connect() as connected:
        yield connected


class Statements:
    def __init__(self, random):
        self.random = random

    def value(self, column, nulls=0.1):
        if self.random.random() < nulls:
            return "NULL"
        if column == "c":
            return f"'{self.random.choice(WORDS)}'"
        return str(self.random.randint(-3, 750 if column == "k" else 5))

    def test(self, table):
        column = self.random.choice(COLUMNS)
        name, value = f"{table}.{column}", self.value(column, 0.03)
        operator = self.random.choice(["=", "=", "<", "<=", ">", ">=", "<>"])
        values = ", ".join(self.value(column) for _ in range(self.random.randint(1, 4)))
        return self.random.choice(
            [
                f"{name} {operator} {value}",
                f"{value} {operator} {name}",
                f"{name} IN ({values})",
                f"{name} BETWEEN {value} AND {self.value(column)}",
                f"{name} IS NULL",
            ]
        )

    def condition(self, table, depth=2):
        if depth == 0 or self.random.random() < 0.4:
            return self.test(table)
        word = self.random.choice([" AND ", " AND ", " OR "])
        return f"({word.join(self.condition(table, depth - 1) for _ in range(2))})"

    def ordering(self):
        return self.random.sample(COLUMNS, self.random.randint(1, 3))

    def index(self, number):
        columns = ", ".join(c + self.random.choice(["", "", " DESC"]) for c in self.ordering())
        return f"CREATE INDEX i{number} ON {self.random.choice('tv')} ({columns})"

    def write(self, keys):
        if self.random.random() < 0.4:
            rows = [
                f"({next(keys)}, {', '.join(map(self.value, 'abc'))})"
                for _ in range(self.random.randint(1, 30))
            ]
            return f"INSERT INTO t VALUES {', '.join(rows)}"
        if self.random.random() < 0.3:
            return f"DELETE FROM t WHERE {self.test('t')} AND {self.test('t')}"
        column = self.random.choice("abc")
        return f"UPDATE t SET {column} = {self.value(column)} WHERE {self.condition('t')}"

    def read(self, tables):
        """The query, SQLite's spelling of it if that is another, and whether the order of its rows counts."""
        table, other = self.random.choice(tables), self.random.choice(tables)
        where = f"WHERE {self.condition('x')}"
        kind = self.random.random()
        if kind < 0.3:
            return f"SELECT * FROM {table} x {where}", None, False
        if kind < 0.55:
            left, right = self.random.choice(["kk", "aa", "ak", "ba", "cc"])
            join = self.random.choice(["JOIN", "LEFT JOIN"])
            return f"SELECT * FROM {table} x {join} {other} y ON x.{left} = y.{right} {where}", None, False
        directions = ["ASC NULLS LAST", "DESC NULLS FIRST"] * 3 + ["ASC NULLS FIRST", "DESC NULLS LAST"]
        first = [f"{column} {self.random.choice(directions)}" for column in self.ordering()]
        first = first[self.random.randint(0, 1) :]
        order = f"ORDER BY {', '.join(first)}" if first else ""
        # Weir breaks ties by the other columns.
        whole_order = ", ".join([*first, *(f"{column} NULLS LAST" for column in COLUMNS)])
        limit = f"LIMIT {self.random.randint(0, 5)} OFFSET {self.random.choice([0, 0, 3])}"
        where = self.random.choice([where, ""])
        rows = f"SELECT {', '.join(COLUMNS)} FROM {table} x {where}"
        return f"{rows} {order} {limit}", f"{rows} ORDER BY {whole_order} {limit}", True


def texts_of(rows, is_ordered):
    texts = [["NULL" if value is None else str(value) for value in row] for row in rows]
    return texts if is_ordered else sorted(texts)


@pytest.mark.parametrize("seed", seeds(20))
def test_reads_and_writes_find_the_rows_that_a_scan_would(connection, seed):
    random = Random(seed)
    statements = Statements(random)
    key = random.choice(["", ", PRIMARY KEY (k)", ", PRIMARY KEY (k)"])
    keys = iter(random.sample(range(750), 750) if key else random.choices(range(10), k=750))
    connection.query("ROLLBACK; DROP TABLE IF EXISTS t CASCADE")
    connection.query(f"CREATE TABLE t (k INT, a INT, b BIGINT, c TEXT{key})")
    connection.query(f"CREATE MATERIALIZED VIEW v AS {VIEW}")
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as model:
        model.executescript(f"CREATE TABLE t (k INT, a INT, b BIGINT, c TEXT); CREATE VIEW v AS {VIEW}")
        in_block, rows_read = False, 0
        for turn in range(25):
            if not in_block and random.random() < 0.25:
                connection.query(statements.index(turn))
            if not in_block and random.random() < 0.3:
                connection.query(f"DROP INDEX IF EXISTS i{random.randint(0, turn)}")
            writes = [statements.write(keys)]
            if random.random() < 0.25:
                writes.append(random.choice(["COMMIT", "ROLLBACK"]) if in_block else "BEGIN")
                in_block = not in_block
            for sql in writes:
                connection.query(sql)
                model.execute(sql)
            for _ in range(4):
                # A view does not show a transaction's own writes.
                sql, twin, is_ordered = statements.read("t" if in_block else "tv")
                expected = texts_of(model.execute(twin or sql), is_ordered)
                assert texts_of(connection.query(sql), is_ordered) == expected, sql
                rows_read += len(expected)
    assert rows_read > 0
