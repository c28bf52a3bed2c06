"""Views and functions are put in place of their names, so a short statement can stand for a huge one."""

import pytest

from support.programs import Server
from support.wire import SqlError

TERMS = "+1" * 900


@pytest.fixture(scope="module")
def connection():
    with Server() as server, server.connect() as connection:
        connection.query(f"CREATE FUNCTION f0(x INT) RETURNS INT RETURN x{TERMS}")
        connection.query(f"CREATE FUNCTION f1(x INT) RETURNS INT RETURN f0(x){TERMS}")
        connection.query("CREATE FUNCTION wide(x INT) RETURNS INT RETURN coalesce(x" + ", x" * 5000 + ")")
        yield connection


@pytest.mark.parametrize(
    "sql",
    [
        f"CREATE FUNCTION f2(x INT) RETURNS INT RETURN f1(x){TERMS}",
        "SELECT f0(f0(f0(f0(f0(f0(f0(f0(x)))))))) FROM generate_series(1, 1) x",
        f"WITH a AS (SELECT f1(1) AS x) SELECT (SELECT x FROM a){TERMS}",
        "SELECT " + ", ".join(["wide(1)"] * 300),
    ],
    ids=["functions in functions", "arguments", "subqueries", "size"],
)
def test_a_statement_that_expands_too_far_is_refused(connection, sql):
    with pytest.raises(SqlError, match="54001"):
        connection.query(sql)
    assert connection.query("SELECT f1(x) FROM generate_series(1, 1) x") == [["1801"]]
